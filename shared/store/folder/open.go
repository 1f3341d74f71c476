package folder

import (
	"context"
	"fmt"
	"io"
	"os"

	"hivescout/shared/store"
	"hivescout/shared/store/internal/body"
)

// Open implements store.Store.
func (s *Store) Open(ctx context.Context, o store.Object, offset, length int64) (io.ReadCloser, error) {
	name := s.path(o.Key)
	span, err := o.Span(offset, length)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	if span == 0 {
		return body.Empty(), nil
	}
	// Looking first keeps us from opening a FIFO, which would block.
	current, err := s.Stat(ctx, o.Bucket, o.Key)
	if err != nil {
		return nil, err
	}
	if current.ETag != o.ETag {
		return nil, fmt.Errorf("read %s: %w", name, store.ErrChanged)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	return body.Exactly(&version{ctx: ctx, file: file, etag: o.ETag, offset: offset}, span, name), nil
}

// version reads a file for as long as it stays the same. Unlike an object, a file can be rewritten under its reader.
type version struct {
	ctx    context.Context
	file   *os.File
	etag   string
	offset int64
}

func (v *version) Read(p []byte) (int, error) {
	if err := v.ctx.Err(); err != nil {
		return 0, err
	}
	n, readErr := v.file.ReadAt(p, v.offset)
	info, err := v.file.Stat()
	if err != nil {
		return 0, err
	}
	if etag(info) != v.etag {
		return 0, store.ErrChanged
	}
	v.offset += int64(n)
	return n, readErr
}

func (v *version) Close() error { return v.file.Close() }
