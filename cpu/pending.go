package cpu

import "github.com/voxtree/voxtree/internal/backend"

type pending struct{ backend.Operators }
