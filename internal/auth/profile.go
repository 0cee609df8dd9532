package auth

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/oiweiwei/gokrb5.fork/v9/config"

	"github.com/hivegate/hivegate/internal/textfile"
)

const (
	maxIncludeDepth = 8
	maxConfBytes    = 1 << 20
)

var (
	includeDirective = regexp.MustCompile(`^(include|includedir)\s+(.+)$`)
	includedFileName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)
	usedDefaults     = []string{"default_realm", "dns_lookup_kdc", "udp_preference_limit", "clockskew", "ticket_lifetime"}
)

// profile collects the few settings that the gateway uses. The library's own reader follows no includes, and fails
// on nested blocks and on values that MIT Kerberos accepts. As in MIT's, the first value of a setting wins.
type profile struct {
	defaults map[string]string
	kdcs     map[string][]string
	domains  config.DomainRealm
}

func (p profile) readList(paths []string) error {
	var missing []error
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			missing = append(missing, err)
			continue
		case err == nil && info.IsDir():
			err = p.readFolder(path, 0)
		default:
			err = p.readFile(path, 0)
		}
		if err != nil {
			return err
		}
	}
	if len(missing) == len(paths) {
		return errors.Join(missing...)
	}
	return nil
}

func (p profile) readFile(path string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%s: includes form a loop", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	text, err := textfile.Read(file, maxConfBytes)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	text = strings.ReplaceAll(strings.Map(textfile.Plain, text), "\r", "\n")
	var scope []string // the section, then the open blocks
	for number, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		key, value, isRelation := strings.Cut(line, "=")
		key, value = strings.TrimRight(key, " \t*"), strings.TrimSpace(value)
		switch include := includeDirective.FindStringSubmatch(line); {
		case line == "" || line[0] == '#' || line[0] == ';' || line == "{":
		case include != nil && !isRelation:
			read := p.readFile
			if include[1] == "includedir" {
				read = p.readFolder
			}
			if err := read(include[2], depth+1); err != nil {
				return err
			}
		case line[0] == '[':
			section, _, _ := strings.Cut(line[1:], "]")
			scope = []string{section}
		case scope == nil: // MIT Kerberos skips whatever precedes the first section.
		case line[0] == '}' && len(scope) > 1:
			scope = scope[:len(scope)-1]
		case !isRelation:
			return fmt.Errorf("%s:%d: expected name = value", path, number+1)
		case value == "" || value[0] == '{':
			scope = append(scope, key)
		default:
			p.set(scope, key, strings.Trim(strings.Fields(value)[0], `"*`), value)
		}
	}
	return nil
}

func (p profile) readFolder(path string, depth int) error {
	files, err := os.ReadDir(path)
	if err != nil {
		return err
	}
	for _, file := range files {
		if !file.IsDir() && includedFileName.MatchString(file.Name()) {
			if err := p.readFile(filepath.Join(path, file.Name()), depth); err != nil {
				return err
			}
		}
	}
	return nil
}

// set takes a value both whole and as its first word, which leaves out a trailing comment.
func (p profile) set(scope []string, key, word, whole string) {
	switch {
	case slices.Equal(scope, []string{"libdefaults"}) && slices.Contains(usedDefaults, key) && p.defaults[key] == "":
		p.defaults[key] = strings.Trim(whole, `"`)
	case slices.Equal(scope, []string{"domain_realm"}) && p.domains[strings.ToLower(key)] == "":
		p.domains[strings.ToLower(key)] = word
	case len(scope) == 2 && scope[0] == "realms" && key == "kdc":
		if strings.LastIndex(word, ":") <= strings.LastIndex(word, "]") {
			word += ":88"
		}
		p.kdcs[scope[1]] = append(p.kdcs[scope[1]], word)
	}
}
