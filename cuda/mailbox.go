package cuda

import (
	"sync/atomic"
	"unsafe"
)

// mailbox is a staging slot into which a kernel writes a few words. That is quicker than
// a copy, and later kernels run while the host reads them.
type mailbox struct {
	slot *slot
	// address is 0 if there is no mailbox, and the words must be copied.
	address uintptr
}

// unsent is no word of a status or a count. Since each word shows that it has come, the kernel needs no fence.
const unsent = 1 << 62

// openMailbox gives none if the words are many, or the staging memory is not pinned.
func (j *job) openMailbox(words int) (mailbox, error) {
	if words*8 > smallSlotSize {
		return mailbox{}, nil
	}
	s, err := j.takeSlot(words * 8)
	if err != nil {
		return mailbox{}, err
	}
	box := mailbox{s, j.driver.PinnedAddress(s.block.Host)}
	for i := range words {
		*box.word(i) = unsent
	}
	s.pending = box.address != 0
	// The event of an earlier copy says nothing of the kernel.
	return box, j.dropEvent(s)
}

func (m mailbox) word(i int) *uint64 { return (*uint64)(unsafe.Add(m.slot.block.Host, 8*i)) }

// collect waits for words that also lie at original on the device.
func (j *job) collect(box mailbox, words []uint64, original uintptr) error {
	if box.address == 0 {
		return j.download(hostArray(bytesOf(words...)), original)
	}
	arrived := 0
	if err := j.poll(func() (bool, error) {
		const looks = 1 << 16
		for range looks {
			if words[arrived] = atomic.LoadUint64(box.word(arrived)); words[arrived] != unsent {
				if arrived++; arrived == len(words) {
					return true, nil
				}
			}
		}
		_, err := j.driver.StreamIsIdle(j.stream) // a kernel that fails sends nothing
		return false, err
	}); err != nil {
		return err
	}
	box.slot.pending = false
	return nil
}
