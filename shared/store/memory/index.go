package memory

import (
	"slices"
	"sort"
	"strings"
)

// maxBlock bounds what one insertion has to move, so that millions of keys load quickly in any order.
const maxBlock = 512

// index holds one bucket's objects in key order, in blocks that are never empty.
type index struct {
	blocks [][]*object
}

// locate returns the place of the first object whose key is at least key. Past the last one, block is len(x.blocks).
func (x *index) locate(key string) (block, slot int, exact bool) {
	block = sort.Search(len(x.blocks), func(i int) bool {
		return x.blocks[i][len(x.blocks[i])-1].key >= key
	})
	if block == len(x.blocks) {
		return block, 0, false
	}
	slot, exact = slices.BinarySearchFunc(x.blocks[block], key, func(o *object, key string) int {
		return strings.Compare(o.key, key)
	})
	return block, slot, exact
}

// ceiling returns the first object whose key is at least key, or nil.
func (x *index) ceiling(key string) *object {
	block, slot, _ := x.locate(key)
	if block == len(x.blocks) {
		return nil
	}
	return x.blocks[block][slot]
}

func (x *index) get(key string) *object {
	if o := x.ceiling(key); o != nil && o.key == key {
		return o
	}
	return nil
}

func (x *index) put(o *object) {
	if len(x.blocks) == 0 {
		x.blocks = [][]*object{{o}}
		return
	}
	block, slot, exact := x.locate(o.key)
	if exact {
		x.blocks[block][slot] = o
		return
	}
	if block == len(x.blocks) {
		block--
		slot = len(x.blocks[block])
	}
	grown := slices.Insert(x.blocks[block], slot, o)
	x.blocks[block] = grown
	if len(grown) > maxBlock {
		half := len(grown) / 2
		x.blocks[block] = slices.Clone(grown[:half])
		x.blocks = slices.Insert(x.blocks, block+1, slices.Clone(grown[half:]))
	}
}

func (x *index) remove(key string) {
	block, slot, exact := x.locate(key)
	if !exact {
		return
	}
	x.blocks[block] = slices.Delete(x.blocks[block], slot, slot+1)
	if len(x.blocks[block]) == 0 {
		x.blocks = slices.Delete(x.blocks, block, block+1)
	}
}
