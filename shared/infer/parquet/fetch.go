package parquet

import (
	"encoding/binary"
	"fmt"
	"io"

	"hivescout/shared/finding"
)

// TailSize is how much of a file's end is read first. Most footers fit.
const TailSize = 64 << 10

// MaxFooterSize bounds the footer, which is held in memory whole.
const MaxFooterSize = 32 << 20

const (
	plainMagic     = "PAR1"
	encryptedMagic = "PARE"
	magicSize      = 4
	// The trailer is the footer's length, then the magic.
	trailerSize = 4 + magicSize
)

func fetchFooter(r io.ReaderAt, size int64) ([]byte, error) {
	if size < magicSize+trailerSize {
		return nil, broken("%d bytes are too few to hold a footer", size)
	}
	tail := make([]byte, min(size, TailSize))
	if err := fill(tail, r, size-int64(len(tail))); err != nil {
		return nil, err
	}
	tail, trailer := tail[:len(tail)-trailerSize], tail[len(tail)-trailerSize:]
	length, err := footerLength(trailer, size)
	if err != nil {
		return nil, err
	}
	if length <= len(tail) {
		return tail[len(tail)-length:], nil
	}
	footer := make([]byte, length)
	missing := length - len(tail)
	copy(footer[missing:], tail)
	if err := fill(footer[:missing], r, size-trailerSize-int64(length)); err != nil {
		return nil, err
	}
	return footer, nil
}

func footerLength(trailer []byte, size int64) (int, error) {
	length := int64(binary.LittleEndian.Uint32(trailer))
	switch magic := string(trailer[trailerSize-magicSize:]); {
	case magic == encryptedMagic:
		return 0, encrypted()
	case magic != plainMagic:
		return 0, broken("it does not end in %s, so it may have been cut short", plainMagic)
	case length > size-magicSize-trailerSize:
		return 0, broken("its footer claims %d bytes of the file's %d", length, size)
	case length > MaxFooterSize:
		return 0, finding.New(finding.OverLimit, "The Parquet footer has %d bytes, and the limit is %d.", length, MaxFooterSize).
			WithRemedy("Write the data with larger row groups, or as several files.")
	}
	return int(length), nil
}

func fill(p []byte, r io.ReaderAt, offset int64) error {
	// A ReaderAt may return io.EOF along with the last bytes.
	if n, err := r.ReadAt(p, offset); n < len(p) {
		if err == nil {
			err = io.ErrUnexpectedEOF
		}
		return fmt.Errorf("read Parquet file: %w", err)
	}
	return nil
}
