package parquet

import "math"

// chunks sums up what the row groups say about one leaf column.
type chunks struct {
	codecs    enumSet
	encodings enumSet
	// end is the furthest offset that the column's pages reach.
	end int64
	// mayUseSignBit is false if statistics show that no 32-bit value has its top bit set.
	mayUseSignBit bool
}

func (c *chunks) add(other chunks) {
	c.codecs |= other.codecs
	c.encodings |= other.encodings
	c.end = max(c.end, other.end)
	c.mayUseSignBit = c.mayUseSignBit || other.mayUseSignBit
}

// enumSet holds values of a Thrift enum. The top bit stands for all that do not fit.
type enumSet uint32

func setOf(value int64) enumSet {
	if value < 0 || value > 31 {
		value = 31
	}
	return 1 << value
}

func chunkEnd(dictionaryOffset, dataOffset, length int64) int64 {
	start := dataOffset
	// Some writers put zero for no dictionary.
	if 0 < dictionaryOffset && dictionaryOffset < start {
		start = dictionaryOffset
	}
	if start < 0 || length < 0 || start > math.MaxInt64-length {
		return math.MaxInt64
	}
	return start + length
}

func lackSignBit(least, greatest []byte) bool {
	return len(least) == 4 && len(greatest) == 4 && (least[3]|greatest[3])&0x80 == 0
}
