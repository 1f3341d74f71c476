package parquet

import "hivescout/shared/schema"

func fieldsOf(group *node) []schema.Field {
	fields := make([]schema.Field, len(group.children))
	for i, child := range group.children {
		fields[i] = schema.Field{Name: child.name, Type: fieldType(child)}
	}
	return fields
}

// fieldType is the type of a node whose repetition no enclosing LIST or MAP accounts for.
func fieldType(n *node) schema.Type {
	switch {
	case !n.repeated:
		return valueType(n)
	case n.isGroup:
		// Trino reads it as NULL.
		return schema.UnreadableOf("a repeated group outside a LIST")
	default:
		return schema.ArrayOf(leafType(n))
	}
}

// valueType is the type of one occurrence of a node.
func valueType(n *node) schema.Type {
	switch {
	case !n.isGroup:
		return leafType(n)
	case len(n.children) == 0:
		return schema.UnreadableOf("a group without fields")
	case n.annotation == listGroup:
		return listType(n)
	// Some old writers put MAP_KEY_VALUE on the outer group.
	case n.annotation == mapGroup, n.annotation == keyValueGroup:
		return mapType(n)
	case n.annotation == "":
		return schema.StructOf(fieldsOf(n)...)
	default:
		return schema.UnreadableOf("a group marked as " + string(n.annotation))
	}
}

func listType(list *node) schema.Type {
	repeated := list.children[0]
	switch {
	case len(list.children) != 1 || !repeated.repeated:
		return schema.UnreadableOf("a malformed LIST")
	case isTwoLevel(list, repeated):
		return schema.ArrayOf(valueType(repeated))
	default:
		return schema.ArrayOf(valueType(repeated.children[0]))
	}
}

// isTwoLevel reports whether the repeated node is itself the element, by the specification's backward-compatibility rules.
func isTwoLevel(list, repeated *node) bool {
	return len(repeated.children) != 1 || repeated.children[0].repeated ||
		repeated.name == "array" || repeated.name == list.name+"_tuple"
}

func mapType(n *node) schema.Type {
	entry := n.children[0]
	switch {
	case len(n.children) != 1 || !entry.repeated || len(entry.children) == 0 || len(entry.children) > 2:
		return schema.UnreadableOf("a malformed MAP")
	case len(entry.children) == 1:
		return schema.UnreadableOf("a MAP without values")
	}
	key := fieldType(entry.children[0])
	if key.IsNested() {
		return schema.UnreadableOf("a MAP with nested keys")
	}
	return schema.MapOf(key, fieldType(entry.children[1]))
}

// nesting counts the levels of a type: one for a scalar.
func nesting(t schema.Type) int {
	inner := 0
	if t.Elem != nil {
		inner = nesting(*t.Elem)
	}
	for _, field := range t.Fields {
		inner = max(inner, nesting(field.Type))
	}
	return inner + 1
}
