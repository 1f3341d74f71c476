//go:build integration

package hms

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
)

// Thrift values without an IDL, so that a test can speak to the metastore without sharing our bindings' blind spots.
type (
	record     map[int16]any
	list       []any
	dictionary []entry
	entry      struct{ Key, Value any }
)

// callByNumber calls a method with numbered arguments, and returns its result.
func (m realMetastore) callByNumber(t *testing.T, method string, arguments record) any {
	t.Helper()
	reply := record{}
	must(t, clientOf(t, m.uri).write(t.Context(), method, func(ctx context.Context, conn *connection) error {
		_, err := conn.Call(ctx, method, arguments, reply)
		return err
	}))
	result := reply[0]
	if delete(reply, 0); len(reply) > 0 {
		t.Fatalf("%s threw %v", method, reply)
	}
	return result
}

func (r record) Write(ctx context.Context, out thrift.TProtocol) error {
	codec{ctx, out}.write(r)
	return nil
}

func (r record) Read(ctx context.Context, in thrift.TProtocol) error {
	codec{ctx, in}.readInto(r)
	return nil
}

// codec panics on a broken connection, which fails the test as well as an error would.
type codec struct {
	ctx context.Context
	thrift.TProtocol
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func checked[T any](value T, err error) T {
	check(err)
	return value
}

func kindOf(value any) thrift.TType {
	return map[string]thrift.TType{
		"bool": thrift.BOOL, "int": thrift.I32, "string": thrift.STRING,
		"hms.record": thrift.STRUCT, "hms.list": thrift.LIST, "hms.dictionary": thrift.MAP,
	}[fmt.Sprintf("%T", value)]
}

// write takes the type of a list's or dictionary's items from the first.
func (c codec) write(value any) {
	switch value := value.(type) {
	case bool:
		check(c.WriteBool(c.ctx, value))
	case int:
		check(c.WriteI32(c.ctx, int32(value)))
	case string:
		check(c.WriteString(c.ctx, value))
	case record:
		for id, field := range value {
			check(c.WriteFieldBegin(c.ctx, "", kindOf(field), id))
			c.write(field)
		}
		check(c.WriteFieldStop(c.ctx))
	case list:
		check(c.WriteListBegin(c.ctx, kindOf(value[0]), len(value)))
		for _, item := range value {
			c.write(item)
		}
	case dictionary:
		check(c.WriteMapBegin(c.ctx, kindOf(value[0].Key), kindOf(value[0].Value), len(value)))
		for _, item := range value {
			c.write(item.Key)
			c.write(item.Value)
		}
	}
}

func (c codec) readInto(r record) record {
	for {
		_, kind, id, err := c.ReadFieldBegin(c.ctx)
		check(err)
		if kind == thrift.STOP {
			return r
		}
		r[id] = c.read(kind)
	}
}

func (c codec) read(kind thrift.TType) any {
	switch kind {
	case thrift.BOOL, thrift.BYTE:
		return checked(c.ReadByte(c.ctx))
	case thrift.I32:
		return int(checked(c.ReadI32(c.ctx)))
	case thrift.I64:
		return checked(c.ReadI64(c.ctx))
	case thrift.STRING:
		return checked(c.ReadString(c.ctx))
	case thrift.STRUCT:
		return c.readInto(record{})
	case thrift.LIST:
		itemKind, size, err := c.ReadListBegin(c.ctx)
		check(err)
		items := make(list, size)
		for i := range items {
			items[i] = c.read(itemKind)
		}
		return items
	case thrift.MAP:
		keyKind, valueKind, size, err := c.ReadMapBegin(c.ctx)
		check(err)
		entries := make(dictionary, size)
		for i := range entries {
			entries[i] = entry{c.read(keyKind), c.read(valueKind)}
		}
		slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(fmt.Sprint(a.Key), fmt.Sprint(b.Key)) })
		return entries
	default:
		panic(fmt.Sprint("no reader for ", kind))
	}
}
