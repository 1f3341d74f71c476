// Package wire holds the Thrift bindings for metastore.thrift. They were generated with Thrift 0.22.
package wire

//go:generate thrift --gen go:skip_remote -out .. metastore.thrift
//go:generate gofmt -w .
