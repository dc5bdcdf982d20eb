package conformance

import "testing"

func (s *engineSuite) testValueFields(t *testing.T) {}
