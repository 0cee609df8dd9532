package textfile

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// ParseYAML returns the root of a text's one document, or nil if there is none. Its errors are [*LineError].
func ParseYAML(text string) (root *yaml.Node, err error) {
	text = strings.Map(Plain, text)
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explainSyntax(text, err)
		case len(document.Content) == 0 || document.Content[0].Tag == "!!null":
		case root != nil:
			return nil, &LineError{document.Content[0].Line, "a second YAML document, but a file may have only one"}
		default:
			root = document.Content[0]
			if err := checkValues(root, linesOf(text)); err != nil {
				return nil, err
			}
		}
	}
}

const (
	curlyQuotes = "“”„‘’‚"
	curlyAdvice = "curly quotes, which YAML takes for part of the text; retype them as \" or '"
)

// curlyQuoted leaves alone a sentence that only starts with a quotation.
var curlyQuoted = regexp.MustCompile(fmt.Sprintf(`(?s)^[%[1]s](.*[%[1]s]|[^%[1]s]*)$`, curlyQuotes))

// checkValues refuses what YAML accepts, but does not read as its writer meant.
func checkValues(node *yaml.Node, lines [][]rune) error {
	switch {
	case node.Kind != yaml.ScalarNode:
	case node.Style == 0 && curlyQuoted.MatchString(node.Value):
		return &LineError{node.Line, "a value is in " + curlyAdvice}
	case startsWithTag(node, lines): // Otherwise `when: ! a` would quietly mean `when: a`.
		return &LineError{node.Line, `a value starts with "!", which YAML takes for a tag; put it in quotes`}
	}
	for _, child := range node.Content {
		if err := checkValues(child, lines); err != nil {
			return err
		}
	}
	return nil
}

// startsWithTag admits YAML's own, such as !!str. It reads the text, since a lone "!" leaves no trace in the node.
func startsWithTag(node *yaml.Node, lines [][]rune) bool {
	if !strings.HasPrefix(node.Tag, "!!") {
		return true
	}
	if node.Style&yaml.TaggedStyle != 0 || node.Line > len(lines) {
		return false
	}
	line := lines[node.Line-1]
	at := node.Column - 1
	if node.Anchor != "" && at < len(line) && line[at] == '&' {
		at += 1 + len(node.Anchor)
		for at < len(line) && unicode.IsSpace(line[at]) {
			at++
		}
	}
	return at < len(line) && line[at] == '!'
}

var yamlLineEnd = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")

// linesOf counts lines and columns as the parser does.
func linesOf(text string) (lines [][]rune) {
	for _, line := range yamlLineEnd.Split(text, -1) {
		lines = append(lines, []rune(line))
	}
	return lines
}

var (
	syntaxError = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)`)
	tabIndent   = regexp.MustCompile(`^ *\t`)
)

func explainSyntax(text string, err error) error {
	if offset := strings.Index("\n"+text, "\n"+Fence); offset >= 0 {
		return ErrorAt(text, offset, FenceAdvice)
	}
	line, message := 1, err.Error()
	if m := syntaxError.FindStringSubmatch(message); m != nil {
		line, _ = strconv.Atoi(m[1])
		line, message = max(line, 1), m[2]
	}
	// The parser blames these on their own line or the one before, in words that do not mention them.
	lines := strings.Split(text, "\n")
	for n := line; n <= min(line+1, len(lines)); n++ {
		if tabIndent.MatchString(lines[n-1]) {
			return &LineError{n, "this line is indented with a tab, and YAML allows only spaces"}
		}
		if strings.ContainsAny(lines[n-1], curlyQuotes) {
			return &LineError{line, fmt.Sprintf("not valid YAML: %s; line %d has %s", message, n, curlyAdvice)}
		}
	}
	return &LineError{line, "not valid YAML: " + message}
}
