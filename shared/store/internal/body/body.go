// Package body holds a stream to the length that a store promised.
package body

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// Empty is the content of a range that holds no bytes.
func Empty() io.ReadCloser { return io.NopCloser(strings.NewReader("")) }

// Exactly yields length bytes of source and no more. If source ends sooner, it fails with an error that names uri.
func Exactly(source io.ReadCloser, length int64, uri string) io.ReadCloser {
	return &exact{ReadCloser: source, left: length, uri: uri}
}

// errCutShort is not io.ErrUnexpectedEOF, which decoders return for a broken file: this failure is worth a retry.
var errCutShort = errors.New("the transfer was cut short")

type exact struct {
	io.ReadCloser
	left int64
	uri  string
}

func (e *exact) Read(p []byte) (int, error) {
	if e.left == 0 {
		return 0, io.EOF
	}
	n, err := e.ReadCloser.Read(p[:min(int64(len(p)), e.left)])
	e.left -= int64(n)
	switch {
	case err == nil, errors.Is(err, io.EOF) && e.left == 0:
		return n, nil
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return n, fmt.Errorf("read %s: %w, %d bytes early", e.uri, errCutShort, e.left)
	default:
		return n, fmt.Errorf("read %s: %w", e.uri, err)
	}
}
