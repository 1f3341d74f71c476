package folder

import (
	"context"
	"iter"
	"os"
	"slices"
	"strings"

	"hivescout/shared/store"
)

// List implements store.Store. As on S3, a folder with no file below it does not exist.
func (s *Store) List(ctx context.Context, q store.Query) iter.Seq2[store.Entry, error] {
	return func(yield func(store.Entry, error) bool) {
		if err := s.checkRoot(); err != nil {
			yield(store.Entry{}, err)
			return
		}
		start := q.Prefix[:strings.LastIndexByte(q.Prefix, '/')+1]
		if start != "" && !isKey(strings.TrimSuffix(start, "/")) {
			return
		}
		if _, err := s.walk(ctx, q, start, func(e store.Entry) bool { return yield(e, nil) }); err != nil {
			yield(store.Entry{}, err)
		}
	}
}

// walk visits what q selects in a folder, and reports whether visit asked to stop.
func (s *Store) walk(ctx context.Context, q store.Query, folder string, visit func(store.Entry) bool) (stopped bool, err error) {
	keys, err := s.children(folder, q.Prefix)
	if err != nil {
		return false, err
	}
	for _, key := range keys {
		if err := ctx.Err(); err != nil {
			return false, err
		}
		isFolder := strings.HasSuffix(key, "/")
		switch {
		case isFolder && !q.Shallow && (key > q.After || strings.HasPrefix(q.After, key)):
			stopped, err = s.walk(ctx, q, key, visit)
		case key <= q.After:
			continue
		case isFolder:
			stopped, err = s.visitFolder(ctx, q.Bucket, key, visit)
		default:
			stopped, err = s.visitFile(q.Bucket, key, visit)
		}
		if stopped || err != nil {
			return stopped, err
		}
	}
	return false, nil
}

// children sorts a folder's name with its slash, which puts "a-b" before "a/x" as S3 does.
func (s *Store) children(folder, prefix string) ([]string, error) {
	entries, err := os.ReadDir(s.path(folder))
	if err != nil && !isAbsent(err) {
		return nil, err
	}
	var keys []string
	for _, entry := range entries {
		key := folder + entry.Name()
		if entry.IsDir() {
			key += "/"
		}
		if strings.HasPrefix(key, prefix) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys, nil
}

func (s *Store) visitFolder(ctx context.Context, bucket, key string, visit func(store.Entry) bool) (stopped bool, err error) {
	holdsFile, err := s.walk(ctx, store.Query{Prefix: key}, key, func(store.Entry) bool { return false })
	if !holdsFile {
		return false, err
	}
	return !visit(store.Entry{Object: store.Object{Bucket: bucket, Key: key}, Folder: true}), nil
}

func (s *Store) visitFile(bucket, key string, visit func(store.Entry) bool) (stopped bool, err error) {
	info, err := os.Stat(s.path(key))
	if isAbsent(err) {
		return false, nil
	}
	if err != nil || !info.Mode().IsRegular() {
		return false, err
	}
	return !visit(store.Entry{Object: describe(bucket, key, info)}), nil
}
