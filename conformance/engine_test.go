package conformance

import (
	"testing"

	"github.com/voxtree/voxtree/alloc"
	"github.com/voxtree/voxtree/internal/alloctest"
	"github.com/voxtree/voxtree/internal/model/simulated"
)

// The parts of the suite, and of package grid, that concern a device run here
// on machines without one.
func TestEngineSuiteOnASimulatedDevice(t *testing.T) {
	t.Setenv("VOXTREE_HUGE", "")
	device := simulated.NewDevice(0)
	engine := device.NewEngine(alloctest.NewStream(), nil)
	closeAtEnd(t, engine)
	streams := []alloc.Stream{alloctest.NewStream(), alloctest.NewStream()}
	newEngineSuite(t, Subject{Engine: engine, Resource: device, Fill: device.Fill, Streams: streams}, true).runBuilding(t)
	require(t, device.Fault())
}
