package policy

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/hivegate/hivegate/overlay"
)

// maxValues bounds what a file's aliases can expand to.
const maxValues = 100_000

// decode fills target, a pointer, from node by the fields' JSON names. Unlike the YAML library's decoder it goes on
// after a mistake, and offers the nearest name. A *yaml.Node field keeps the node, for a later check to cite its line.
func (d *document) decode(node *yaml.Node, what string, target any) {
	d.decodeValue(node, what, reflect.ValueOf(target).Elem())
}

func (d *document) decodeValue(node *yaml.Node, what string, target reflect.Value) {
	if d.decoded++; d.decoded > maxValues {
		if d.decoded == maxValues+1 {
			d.complain(0, "more than %d values", maxValues)
		}
		return
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if isNull(node) {
		d.complain(node.Line, "%s has no value", what)
		return
	}
	switch kind := target.Kind(); {
	case target.Type() == reflect.TypeFor[*yaml.Node]():
		target.Set(reflect.ValueOf(node))
	case kind == reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		d.decodeValue(node, what, target.Elem())
	case kind == reflect.Struct && target.Type() != reflect.TypeFor[time.Time]():
		d.decodeStruct(node, what, target)
	case kind == reflect.Map:
		target.Set(reflect.MakeMap(target.Type()))
		for _, entry := range d.entries(node, what) {
			value := reflect.New(target.Type().Elem()).Elem()
			d.decodeValue(entry.value, entry.key.Value, value)
			target.SetMapIndex(reflect.ValueOf(entry.key.Value), value)
		}
	case kind == reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			d.complain(node.Line, "%s must be a list, with \"- \" before each item", what)
			return
		}
		target.Set(reflect.MakeSlice(target.Type(), len(node.Content), len(node.Content)))
		for i, item := range node.Content {
			d.decodeValue(item, "an item of "+what, target.Index(i))
		}
	default:
		d.decodeScalar(node, what, target)
	}
}

func (d *document) decodeStruct(node *yaml.Node, what string, target reflect.Value) {
	fields := taggedFields(target.Type(), "json")
	for _, entry := range d.entries(node, what) {
		field, known := fields[entry.key.Value]
		if !known {
			d.complain(entry.key.Line, "%s", unknownName("field", entry.key.Value, slices.Sorted(maps.Keys(fields))))
			continue
		}
		d.decodeValue(entry.value, entry.key.Value, target.FieldByIndex(field.Index))
	}
}

func (d *document) decodeScalar(node *yaml.Node, what string, target reflect.Value) {
	if node.Kind != yaml.ScalarNode {
		d.complain(node.Line, "%s must be a single value; put text in quotes if it starts with a bracket or holds \": \"", what)
		return
	}
	var wanted string
	switch value := target.Addr().Interface().(type) {
	case *bool:
		var ok bool
		if *value, ok = overlay.ParseBool(node.Value); !ok {
			wanted = "true or false"
		}
	case *time.Duration:
		var err error
		if *value, err = time.ParseDuration(strings.ReplaceAll(node.Value, " ", "")); err != nil {
			wanted = "a time with its unit, such as 30s or 2m"
		}
	case *time.Time:
		if value.UnmarshalText([]byte(node.Value)) != nil {
			wanted = "a time such as 2030-01-31T09:00:00Z"
		}
	default:
		if target.Kind() == reflect.String {
			target.SetString(node.Value)
		} else if node.Decode(value) != nil {
			wanted = "a number"
		}
	}
	if wanted != "" {
		d.complain(node.Line, "%s must be %s, not %q", what, wanted, node.Value)
	}
}

// optional decodes a node that may be nil, and reports whether it was there and sound.
func (d *document) optional(node *yaml.Node, what string, target any) bool {
	if node == nil {
		return false
	}
	before := len(d.problems)
	d.decode(node, what, target)
	return len(d.problems) == before && d.decoded <= maxValues
}

type entry struct{ key, value *yaml.Node }

// entries lists a mapping in the order of the file.
func (d *document) entries(node *yaml.Node, what string) []entry {
	if node.Kind != yaml.MappingNode {
		d.complain(node.Line, "%s must be made of \"name: value\" lines", what)
		return nil
	}
	var entries []entry
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0]
		if line, repeated := lines[key.Value]; repeated {
			d.complain(key.Line, "%q is already given on line %d", key.Value, line)
			continue
		}
		lines[key.Value] = key.Line
		entries = append(entries, entry{key, pair[1]})
	}
	return entries
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.Tag == "!!null"
}

// taggedFields returns a struct's fields by the names that a tag gives them.
func taggedFields(t reflect.Type, tag string) map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get(tag), ","); name != "" && name != "-" {
			fields[name] = field
		}
	}
	return fields
}
