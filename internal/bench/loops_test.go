package bench

import (
	"testing"

	"github.com/voxtree/voxtree/internal/backend"
	"github.com/voxtree/voxtree/internal/rig"
)

func TestALoopMakesWhatItsBatchMakes(t *testing.T) {
	r, err := rig.Open(rig.Config{Backend: rig.CPU})
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture("batch-small", r, false)
	f.workload, f.offsets = f.workload.Resized(3000), []int{0, 1000, 2000, 3000}
	rows := map[string]Row{}
	for _, o := range ops {
		if !o.isChosen("batch-small", batches, nil) {
			continue
		}
		var row Row
		call, err := o.prepare(t.Context(), f)
		if err == nil {
			err = call.counted(t.Context(), f, &row)
		}
		if err = backend.First(err, f.endRow()); err != nil {
			t.Fatal(err)
		}
		rows[o.name] = Row{Size: row.Size, Voxels: row.Voxels, Leaves: row.Leaves}
	}
	for _, name := range []string{"build", "dilate26"} {
		if batch, loop := rows[name], rows[name+"-loop"]; batch != loop || batch.Voxels < 2900 {
			t.Errorf("%s gives %+v, and its loop %+v", name, batch, loop)
		}
	}
	if err := backend.First(f.close(), r.Close()); err != nil {
		t.Error(err)
	}
}
