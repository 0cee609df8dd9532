package hs2

import (
	"context"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"unsafe"

	"github.com/apache/thrift/lib/go/thrift"
)

// A Struct is an encoded Thrift struct. Missing fields read as zero values, so accessors can be chained.
type Struct []byte

const (
	fieldHeader = 3 // Its type and id.
	mapHeader   = 6 // Two types and a count.
)

// A Field is one encoded field of a struct.
type Field struct {
	id    int16
	kind  thrift.TType
	value []byte
}

func (s Struct) fields() iter.Seq[Field] {
	return func(yield func(Field) bool) {
		scan := scanner{buf: s, ready: len(s)}
		for scan.pos+fieldHeader <= len(s) && s[scan.pos] != thrift.STOP {
			kind, id := thrift.TType(s[scan.pos]), int16(binary.BigEndian.Uint16(s[scan.pos+1:]))
			scan.pos += fieldHeader
			start := scan.pos
			if scan.value(kind, 0); scan.err != nil || !yield(Field{id, kind, s[start:scan.pos]}) {
				return
			}
		}
	}
}

// from returns the struct from the value of a field on, without finding that value's end. It suits only replies,
// which repeat no field, and spares looking at their rows.
func (s Struct) from(id int16, kind thrift.TType) Struct {
	for len(s) >= fieldHeader && s[0] != thrift.STOP {
		if thrift.TType(s[0]) == kind && int16(binary.BigEndian.Uint16(s[1:])) == id {
			return s[fieldHeader:]
		}
		scan := scanner{buf: s, pos: fieldHeader, ready: len(s)}
		if scan.value(thrift.TType(s[0]), 0); scan.err != nil {
			break
		}
		s = s[scan.pos:]
	}
	return nil
}

// field picks as Hive's generated code does: the last one with this id and type.
func (s Struct) field(id int16, kind thrift.TType) (value []byte) {
	for field := range s.fields() {
		if field.id == id && field.kind == kind {
			value = field.value
		}
	}
	return value
}

// Struct returns a nested struct.
func (s Struct) Struct(id int16) Struct { return s.field(id, thrift.STRUCT) }

func (s Struct) bytes(id int16) []byte {
	if value := s.field(id, thrift.STRING); value != nil {
		return value[4:]
	}
	return nil
}

// String returns a string field.
func (s Struct) String(id int16) string { return string(s.bytes(id)) }

// Text is like String without the copy, so it keeps the whole message in memory.
func (s Struct) Text(id int16) string {
	text := s.bytes(id)
	return unsafe.String(unsafe.SliceData(text), len(text))
}

// Int32 returns an i32 or enum field.
func (s Struct) Int32(id int16) (int32, bool) {
	if value := s.field(id, thrift.I32); value != nil {
		return int32(binary.BigEndian.Uint32(value)), true
	}
	return 0, false
}

// Int64 returns an i64 field.
func (s Struct) Int64(id int16) int64 {
	if value := s.field(id, thrift.I64); value != nil {
		return int64(binary.BigEndian.Uint64(value))
	}
	return 0
}

// Map returns a map<string, string> field. It reports false for a map of anything else, which Hive would misread.
func (s Struct) Map(id int16) (entries map[string]string, ok bool) {
	value := s.field(id, thrift.MAP)
	if len(value) <= mapHeader {
		return nil, true
	}
	if value[0] != thrift.STRING || value[1] != thrift.STRING {
		return nil, false
	}
	entries = map[string]string{}
	for scan := (scanner{buf: value, pos: mapHeader}); scan.pos < len(value); {
		key := string(scan.take(scan.size()))
		entries[key] = string(scan.take(scan.size()))
	}
	return entries, true
}

// Bool returns a bool field.
func (s Struct) Bool(id int16) bool {
	value := s.field(id, thrift.BOOL)
	return value != nil && value[0] == 1
}

// Copy returns those of the fields that are present, for [Struct.With].
func (s Struct) Copy(ids ...int16) (present []Field) {
	for field := range s.fields() {
		if slices.Contains(ids, field.id) {
			present = append(present, field)
		}
	}
	return present
}

// With returns a copy in which the given fields replace any of the same id. All others keep their bytes.
func (s Struct) With(replacements ...Field) Struct {
	return s.appendWith(make([]byte, 0, len(s)+sizeOf(replacements)), replacements)
}

func sizeOf(fields []Field) int {
	size := 1
	for _, field := range fields {
		size += fieldHeader + len(field.value)
	}
	return size
}

func (s Struct) appendWith(out []byte, replacements []Field) []byte {
next:
	for field := range s.fields() {
		for _, replacement := range replacements {
			if replacement.id == field.id {
				continue next
			}
		}
		out = field.appendTo(out)
	}
	for _, field := range replacements {
		if field.kind != thrift.STOP {
			out = field.appendTo(out)
		}
	}
	return append(out, thrift.STOP)
}

// Decode fills one of gohive's generated types.
func (s Struct) Decode(into thrift.TStruct) error {
	buffer := thrift.NewTMemoryBuffer()
	buffer.Write(s)
	limits := &thrift.TConfiguration{MaxMessageSize: math.MaxInt32} // The scanner has checked every size.
	return into.Read(context.Background(), thrift.NewTBinaryProtocolConf(buffer, limits))
}

// Encode is the reverse of [Struct.Decode].
func Encode(value thrift.TStruct) Struct {
	buffer := thrift.NewTMemoryBuffer()
	if err := value.Write(context.Background(), thrift.NewTBinaryProtocolConf(buffer, nil)); err != nil {
		panic(err) // Writing to memory fails only for a union with no member set.
	}
	return buffer.Bytes()
}

func (f Field) appendTo(out []byte) []byte {
	out = binary.BigEndian.AppendUint16(append(out, byte(f.kind)), uint16(f.id))
	return append(out, f.value...)
}

func appendSize(out []byte, n int) []byte {
	return binary.BigEndian.AppendUint32(out, uint32(n))
}

func appendString(out []byte, text string) []byte { return append(appendSize(out, len(text)), text...) }

// NoField removes a field in [Struct.With].
func NoField(id int16) Field { return Field{id: id} }

// StructField makes a field for [Struct.With].
func StructField(id int16, value Struct) Field { return Field{id, thrift.STRUCT, value} }

// StringField makes a field for [Struct.With].
func StringField(id int16, value string) Field {
	return Field{id, thrift.STRING, appendString(nil, value)}
}

// BoolField makes a field for [Struct.With].
func BoolField(id int16, value bool) Field {
	if value {
		return Field{id, thrift.BOOL, []byte{1}}
	}
	return Field{id, thrift.BOOL, []byte{0}}
}

// Int64Field makes a field for [Struct.With].
func Int64Field(id int16, value int64) Field {
	return Field{id, thrift.I64, binary.BigEndian.AppendUint64(nil, uint64(value))}
}

// MapField makes a field for [Struct.With].
func MapField(id int16, entries map[string]string) Field {
	encoded := appendSize(append(make([]byte, 0, 64), thrift.STRING, thrift.STRING), len(entries))
	for key, value := range entries {
		encoded = appendString(appendString(encoded, key), value)
	}
	return Field{id, thrift.MAP, encoded}
}
