package auth

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// substitution is s/from/to/ with the meaning of Java's replaceFirst and replaceAll, which Hadoop calls.
type substitution struct {
	first    *regexp.Regexp // Group 1 is the whole match in both.
	later    *regexp.Regexp // skips one character, which is there as context for ^
	template string
	all      bool
}

var (
	escaped     = regexp.MustCompile(`\\.`)
	nestedClass = regexp.MustCompile(`\[[^\]]*\[`)
)

// compileJava compiles a pattern inside a wrapper. Java syntax that Go lacks is an error, never another meaning.
func compileJava(wrapper, pattern string) (*regexp.Regexp, error) {
	for _, syntax := range []string{"&&", `\b`, `\B`} {
		if strings.Contains(pattern, syntax) {
			return nil, fmt.Errorf("%s is not supported in a pattern", syntax)
		}
	}
	if nestedClass.MatchString(escaped.ReplaceAllString(pattern, "_")) {
		return nil, errors.New("[ inside [...] is not supported in a pattern")
	}
	if _, err := regexp.Compile(pattern); err != nil {
		return nil, err
	}
	return regexp.Compile(fmt.Sprintf(wrapper, pattern))
}

func newSubstitution(from, to string, all bool) (s *substitution, err error) {
	s = &substitution{all: all}
	if s.first, err = compileJava(`(%s)`, from); err != nil {
		return nil, err
	}
	if s.later, err = compileJava(`\A(?s:.+?)(%s)`, from); err != nil {
		return nil, err
	}
	s.template, err = goTemplate(to, s.first.NumSubexp()-1)
	return s, err
}

// goTemplate translates a Java replacement: a backslash quotes, and $n takes as many digits as still name a group.
func goTemplate(replacement string, groups int) (string, error) {
	var template strings.Builder
	digitAt := func(i int) bool { return i < len(replacement) && '0' <= replacement[i] && replacement[i] <= '9' }
	for i := 0; i < len(replacement); i++ {
		switch c := replacement[i]; {
		case c == '\\' && i+1 < len(replacement):
			i++
			template.WriteString(strings.ReplaceAll(replacement[i:i+1], "$", "$$"))
		case c == '$' && digitAt(i+1):
			i++
			group := int(replacement[i] - '0')
			for ; digitAt(i+1) && group*10+int(replacement[i+1]-'0') <= groups; i++ {
				group = group*10 + int(replacement[i+1]-'0')
			}
			if group > groups {
				return "", fmt.Errorf("the pattern has no group %d", group)
			}
			fmt.Fprintf(&template, "${%d}", group+1)
		case c == '$' || c == '\\':
			return "", fmt.Errorf("the replacement has a stray %c", c)
		default:
			template.WriteByte(c)
		}
	}
	return template.String(), nil
}

// apply does its own searching because Java, unlike Go, takes an empty match right after another match.
func (s *substitution) apply(text string) string {
	var result []byte
	copied := 0
	for from := 0; from <= len(text); {
		pattern, base := s.first, 0
		if from > 0 {
			_, width := utf8.DecodeLastRuneInString(text[:from])
			pattern, base = s.later, from-width
		}
		match := pattern.FindStringSubmatchIndex(text[base:])
		if match == nil {
			break
		}
		start, end := base+match[2], base+match[3]
		result = append(result, text[copied:start]...)
		result = pattern.ExpandString(result, s.template, text[base:], match)
		copied, from = end, end
		if !s.all {
			break
		}
		if start == end {
			_, width := utf8.DecodeRuneInString(text[end:])
			from += max(width, 1)
		}
	}
	return string(result) + text[copied:]
}
