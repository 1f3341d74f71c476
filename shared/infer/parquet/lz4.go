package parquet

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/apache/thrift/lib/go/thrift"
)

// pageProbeSize has room for a page header with statistics, and for the start of the page.
const pageProbeSize = 16 << 10

// Field numbers of PageHeader in parquet.thrift.
const (
	pageUncompressedField = 2
	pageCompressedField   = 3
	pageVersion2Field     = 8
)

// checkLZ4Framing looks at one page, because the footer has one name, LZ4, for two codecs:
// blocks in Hadoop's framing, which Trino reads, and the bare blocks that some writers chose instead.
func checkLZ4Framing(r io.ReaderAt, f *footer) error {
	leaf := firstLeaf(f, func(n *node) bool { return n.chunks.codecs == lz4Codec && n.chunks.end > n.chunks.start })
	if leaf == nil {
		return nil
	}
	page := make([]byte, min(leaf.chunks.end-leaf.chunks.start, pageProbeSize))
	if err := fill(page, r, leaf.chunks.start); err != nil {
		return err
	}
	if lacksHadoopFraming(page) {
		return missingCodec("LZ4 without Hadoop's framing", "Trino")
	}
	return nil
}

// lacksHadoopFraming is false for a page that cannot tell.
func lacksHadoopFraming(page []byte) bool {
	var uncompressed, compressed int32
	isVersion2 := false
	in := newGuard(page)
	err := in.eachField(func(id int16, valueType thrift.TType) (err error) {
		switch {
		case id == pageUncompressedField && valueType == thrift.I32:
			uncompressed, err = in.ReadI32(context.Background())
		case id == pageCompressedField && valueType == thrift.I32:
			compressed, err = in.ReadI32(context.Background())
		default:
			isVersion2 = isVersion2 || id == pageVersion2Field
			err = in.skip(valueType)
		}
		return err
	})
	// A version 2 page starts with levels, and need not be compressed at all.
	if err != nil || isVersion2 || uncompressed == 0 {
		return false
	}
	// A frame starts with its uncompressed length and the length of its first block.
	const frameHeaderSize = 8
	body := in.input.Bytes()
	if len(body) < frameHeaderSize {
		return compressed < frameHeaderSize
	}
	frameLength, blockLength := int64(binary.BigEndian.Uint32(body)), int64(binary.BigEndian.Uint32(body[4:]))
	return frameLength > int64(uncompressed) || blockLength > int64(compressed)-frameHeaderSize
}
