package overlay

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

var (
	decimal   = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?[fFdD]?$`)
	timeValue = regexp.MustCompile(`(?i)^-?\d+(l|d|days?|h|hours?|m|min\w*|s|sec\w*|ms|msec\w*|us|usec\w*|ns|nsec\w*)?$`)
	sizeValue = regexp.MustCompile(`(?i)^-?\d+(b|bytes|[kmgtp]b)?$`)
)

func parseNumber(value string) (float64, bool) {
	value = strings.TrimSpace(value)
	if !decimal.MatchString(value) {
		return 0, false
	}
	n, err := strconv.ParseFloat(strings.TrimRight(value, "fFdD"), 64)
	return n, err == nil
}

// normalize returns value as Hive must be sent it. HS2 takes any text, and falls back to the default or fails later.
func normalize(key, value string) (string, error) {
	value = strings.TrimSpace(value)
	if strings.ContainsFunc(value, unicode.IsControl) {
		return "", fmt.Errorf("%s has a line break or another control character in its value", key)
	}
	wanted := ""
	for _, valueType := range knownKeys()[key].types {
		normal, want := normalizeAs(valueType, value)
		if want == "" {
			return normal, nil
		}
		wanted = want
	}
	if wanted != "" {
		return "", fmt.Errorf("%s takes %s, not %q", key, wanted, value)
	}
	return value, nil
}

// normalizeAs returns the value to send, or else what the type wants.
func normalizeAs(valueType, value string) (normal, want string) {
	valueType, choices, _ := strings.Cut(valueType, ":")
	switch valueType {
	case "bool":
		if b, ok := ParseBool(value); ok {
			return strconv.FormatBool(b), ""
		}
		return "", "true or false"
	case "int", "long":
		bits := map[string]int{"int": 32, "long": 64}[valueType]
		if n, err := strconv.ParseInt(value, 10, bits); err == nil {
			return strconv.FormatInt(n, 10), ""
		}
		return "", fmt.Sprintf("a whole number of at most %d bits", bits)
	case "float":
		if _, ok := parseNumber(value); !ok {
			return "", "a number such as 0.5"
		}
	case "time":
		if !timeValue.MatchString(value) {
			return "", "a time such as 30s"
		}
	case "size":
		if !sizeValue.MatchString(value) {
			return "", "a size such as 1048576 or 64mb"
		}
	case "choice":
		for choice := range strings.SplitSeq(choices, "|") {
			if strings.EqualFold(choice, value) {
				return choice, ""
			}
		}
		return "", "one of " + strings.ReplaceAll(choices, "|", ", ")
	}
	return value, ""
}

// ParseBool reads the ways in which YAML's users write a boolean. Hadoop would ignore all but true and false.
func ParseBool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}
