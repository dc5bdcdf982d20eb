package nvtxtest

import "testing"

func TestUnbalancedRangesAreRejected(t *testing.T) {
	const start, end = "start\t1\tvoxtree\tbuild\n", "end\t1\tvoxtree\t\n"
	if ranges, err := parse(start + end); err != nil || len(ranges) != 1 || ranges[0] != (Range{"build", 0, 1}) {
		t.Errorf("a balanced log gave %v, %v", ranges, err)
	}
	for name, log := range map[string]string{
		"never ended":    start,
		"ended twice":    start + end + end,
		"another domain": "start\t1\tother\tbuild\n" + end,
		"bad attributes": "malformed\t1\tvoxtree\t\n" + end,
	} {
		if _, err := parse(log); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
