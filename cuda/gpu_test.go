package cuda_test

import (
	"testing"

	"github.com/voxtree/voxtree/cuda"
	"github.com/voxtree/voxtree/internal/gputest"
)

// deviceChecks run on a GPU, and on the stand-in driver.
var deviceChecks = map[string]func(*testing.T, *cuda.Device){
	"resources keep the contract":       checkResources,
	"driver pool":                       checkDriverPool,
	"nothing goes around the resource":  checkNoDriverAllocation,
	"memory stays level":                checkLevelMemory,
	"launches of batches":               checkLaunchesOfBatches,
	"rebuild in a graph":                checkRebuildInGraph,
	"copies between devices":            checkPeerCopies,
	"millions of shuffled points":       checkShuffledPoints,
	"small steps":                       checkSmallSteps,
	"budget":                            checkBudget,
	"staging comes from its resource":   checkStaging,
	"staging need not be pinned":        checkUnpinnedStaging,
	"closing in any order":              checkClosingOrder,
	"input still being written":         checkLateInput,
	"grid closed while in use":          checkCloseWhileInUse,
	"streams of others are refused":     checkStreamErrors,
	"options are checked":               checkOptionErrors,
	"rows longer than a staging buffer": checkLongRows,
	"more memory than the device has":   checkLargerThanDevice,
	"a cancelled wait leaks no staging": checkCancelledWait,
}

func runDeviceChecks(t *testing.T, open func(testing.TB) *cuda.Device) {
	for name, run := range deviceChecks {
		t.Run(name, func(t *testing.T) { run(t, open(t)) })
	}
}

func TestDevice(t *testing.T) { runDeviceChecks(t, gputest.Device) }
