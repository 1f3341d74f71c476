package infer

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"

	"hivescout/shared/finding"
)

const (
	// maxZstdWindow is the most memory that a file may ask of us, and what the zstd tool itself allows unasked.
	maxZstdWindow = 128 << 20
	// trinoZstdWindow is the largest window that a frame may declare to Trino. A frame of one segment declares none.
	trinoZstdWindow = 8 << 20

	// From RFC 8878.
	zstdBlockHeaderSize = 3
	zstdChecksumSize    = 4
	zstdRepeatBlock     = 1
	zstdCompressedBlock = 2
)

func startsAsZstd(start []byte) bool {
	skippable := len(start) >= 4 && start[0]>>4 == 5 && string(start[1:4]) == "\x2a\x4d\x18"
	return skippable || bytes.HasPrefix(start, []byte("\x28\xb5\x2f\xfd"))
}

func openZstd(r io.Reader) (io.ReadCloser, error) {
	// With more than one worker it would read the source from another goroutine.
	decoder, err := zstd.NewReader(&zstdFrames{raw: bufio.NewReader(r)}, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// zstdFrames passes zstd data on unchanged, and stops with a finding at a valid frame that Trino cannot read.
// It leaves damage for the decoder to report.
type zstdFrames struct {
	raw     *bufio.Reader
	frame   zstd.Header
	inFrame bool
	// ahead is the bytes before the next header of a frame or a block.
	ahead int
}

func (z *zstdFrames) Read(p []byte) (int, error) {
	if z.ahead == 0 {
		next := z.checkFrame
		if z.inFrame {
			next = z.checkBlock
		}
		if err := next(); err != nil {
			return 0, err
		}
	}
	n, err := z.raw.Read(p[:min(len(p), z.ahead)])
	z.ahead -= n
	return n, err
}

func (z *zstdFrames) checkFrame() error {
	header, err := z.raw.Peek(zstd.HeaderMaxSize)
	if len(header) == 0 || err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if err := z.frame.Decode(header); err != nil {
		return err
	}
	if z.frame.Skippable {
		return finding.New(finding.NeedsCopy, "The zstd data has a skippable frame, as pzstd and the seekable format write, and Trino fails on those.").
			WithRemedy("Compress it again with plain zstd, or with gzip.")
	}
	z.ahead, z.inFrame = z.frame.HeaderSize, true
	return nil
}

func (z *zstdFrames) checkBlock() error {
	header, err := z.raw.Peek(zstdBlockHeaderSize)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	bits := int(header[0]) | int(header[1])<<8 | int(header[2])<<16
	last, kind, size := bits&1 == 1, bits>>1&3, bits>>3
	if kind == zstdCompressedBlock && !z.frame.SingleSegment && z.frame.WindowSize > trinoZstdWindow {
		return finding.New(finding.NeedsCopy, "The zstd data has a window of %d MiB, and Trino fails beyond %d MiB.", z.frame.WindowSize>>20, trinoZstdWindow>>20).
			WithRemedy(smallerZstdWindow)
	}
	if kind == zstdRepeatBlock {
		size = 1
	}
	z.ahead, z.inFrame = zstdBlockHeaderSize+size, !last
	if last && z.frame.HasCheckSum {
		z.ahead += zstdChecksumSize
	}
	return nil
}

const smallerZstdWindow = "Compress it again without --long or --ultra."
