// Package textfile reads what people write, as Windows editors and chat tools save it.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A LineError is a mistake on a line, counted from 1.
type LineError struct {
	Line    int
	Message string
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Message) }

// ErrorAt returns a [*LineError] for the line that holds a byte of the text.
func ErrorAt(text string, offset int, format string, args ...any) error {
	return &LineError{1 + strings.Count(text[:offset], "\n"), fmt.Sprintf(format, args...)}
}

// Read returns at most limit bytes of UTF-8, or of UTF-16 with a byte-order mark, with LF for every line end.
// It refuses other encodings, since guessing would change values.
func Read(from io.Reader, limit int) (string, error) {
	data, err := io.ReadAll(io.LimitReader(from, int64(limit)+1))
	if err != nil {
		return "", err
	}
	if len(data) > limit {
		return "", fmt.Errorf("larger than the limit of %d KiB", limit>>10)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil {
		return "", err
	}
	if strings.Contains(text, "\x00") {
		return "", errors.New("not text, or UTF-16 without a byte-order mark; save it as UTF-8")
	}
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	for i, r := range text {
		if r == '\ufffd' && !strings.HasPrefix(text[i:], "\ufffd") {
			return "", ErrorAt(text, i, "the byte 0x%X is not UTF-8; save the file as UTF-8", text[i])
		}
	}
	return text, nil
}

// A Fence starts the lines that chat tools put around code, and FenceAdvice is the complaint about one.
const (
	Fence       = "```"
	FenceAdvice = "this line is a Markdown fence; remove it and its partner"
)

// Plain is for [strings.Map]. It turns no-break spaces into spaces, and drops characters without width.
func Plain(r rune) rune {
	switch r {
	case '\u00a0', '\u2007', '\u202f':
		return ' '
	case '\u200b', '\u2060', '\ufeff':
		return -1
	default:
		return r
	}
}
