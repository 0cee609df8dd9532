package textfile

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRead(t *testing.T) {
	for _, saved := range []string{"é\nb", "é\r\nb", "é\rb", "\ufeffé\nb", "\xff\xfe\xe9\x00\r\x00\n\x00b\x00", "\xfe\xff\x00\xe9\x00\n\x00b"} {
		text, err := Read(strings.NewReader(saved), 1<<10)
		assert.NoError(t, err, "%q", saved)
		assert.Equal(t, "é\nb", text, "%q", saved)
	}
	for saved, want := range map[string]string{
		"a\ncaf\xe9":              "line 2: the byte 0xE9 is not UTF-8",
		"\ufeffa\ncaf\xe9":        "line 2: the byte 0xE9 is not UTF-8",
		"a\rcaf\xe9":              "line 2: the byte 0xE9 is not UTF-8",
		"a\x00b\x00":              "UTF-16 without a byte-order mark",
		strings.Repeat("a", 1025): "larger than the limit of 1 KiB",
	} {
		_, err := Read(strings.NewReader(saved), 1<<10)
		assert.ErrorContains(t, err, want)
	}
}

func TestParseYAML(t *testing.T) {
	for text, want := range map[string]any{
		"a:\u00a0b\u00a0\nc:\n\u00a0\u00a0- d\u200b": map[string]any{"a": "b", "c": []any{"d"}},
		"---\na: b\n---\n":                           map[string]any{"a": "b"},
		"a: “Big” joins don’t fit":                   map[string]any{"a": "“Big” joins don’t fit"},
		"a: '! b'\nc: !!str 1\nd: e ! f":             map[string]any{"a": "! b", "c": "1", "d": "e ! f"},
		"a: |\n  ! b\nc:\n":                          map[string]any{"a": "! b\n", "c": nil},
		"a: '“b”'":                                   map[string]any{"a": "“b”"},
	} {
		root, err := ParseYAML(text)
		require.NoError(t, err, text)
		var got any
		require.NoError(t, root.Decode(&got))
		assert.Equal(t, want, got)
	}
	for text, want := range map[string]string{
		"a: b\nc: “d”":                  "line 2: a value is in curly quotes",
		"a: [‘b, c’]":                   "line 1: a value is in curly quotes",
		"a: b\nc: “d: e”":               "line 2 has curly quotes",
		"Try: this\n```yaml\na: b\n```": "line 2: this line is a Markdown fence",
		"a: b\nc: !d e":                 `line 2: a value starts with "!"`,
		"a: b\nc: ! d":                  `line 2: a value starts with "!"`,
		"a: [é, &x ! (d)]":              `line 1: a value starts with "!"`,
		"a: 'b\u2028'\nc:\n  ! d":       `a value starts with "!"`,
		"a:\n\t- b":                     "line 2: this line is indented with a tab",
		"a: b\n---\nc: d":               "line 3: a second YAML document",
		"a: b\nc: \"d\ne:":              "not valid YAML",
	} {
		_, err := ParseYAML(text)
		assert.ErrorContains(t, err, want)
	}
}
