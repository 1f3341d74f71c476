// Command generate writes the Parquet samples. They are committed so that the local stack builds without Arrow.
package main

import (
	"bytes"
	"log"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

var orderSchema = arrow.NewSchema([]arrow.Field{
	{Name: "id", Type: arrow.PrimitiveTypes.Int64},
	{Name: "customer_id", Type: arrow.PrimitiveTypes.Int64},
	{Name: "total", Type: &arrow.Decimal128Type{Precision: 9, Scale: 2}},
	{Name: "ship_to", Type: arrow.StructOf(
		arrow.Field{Name: "city", Type: arrow.BinaryTypes.String},
		arrow.Field{Name: "zip", Type: arrow.BinaryTypes.String},
	)},
}, nil)

var orders = map[string]string{
	"orders-1.parquet": `[
		{"id": 1001, "customer_id": 1, "total": "42.50", "ship_to": {"city": "Lagos", "zip": "101233"}},
		{"id": 1002, "customer_id": 3, "total": "18.00", "ship_to": {"city": "Sapporo", "zip": "060-0001"}}]`,
	"orders-2.parquet": `[
		{"id": 1003, "customer_id": 2, "total": "129.99", "ship_to": {"city": "Malmö", "zip": "211 20"}}]`,
}

func main() {
	for name, rows := range orders {
		if err := writeOrders(name, rows); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
}

func writeOrders(name, rows string) error {
	table, err := array.TableFromJSON(memory.DefaultAllocator, orderSchema, []string{rows})
	if err != nil {
		return err
	}
	defer table.Release()
	var file bytes.Buffer
	if err := pqarrow.WriteTable(table, &file, table.NumRows(), nil, pqarrow.DefaultWriterProps()); err != nil {
		return err
	}
	return os.WriteFile(name, file.Bytes(), 0o644)
}
