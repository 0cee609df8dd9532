package audit

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	settings "github.com/hivegate/hivegate/internal/config"
)

const connectTimeout = 5 * time.Second

var (
	// severalHosts finds libpq's list of hosts, of which net/url takes only some forms.
	severalHosts = regexp.MustCompile(`^(\w+://(?:[^/?#]*@)?)([^/?#@]*,[^/?#@]*)([/?].*)?$`)
	// harmlessParameters are libpq's own. The driver would send them to the server, which refuses them.
	harmlessParameters = []string{
		"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count", "fallback_application_name", "sslcompression",
	}
)

// IsURL reports whether a location is meant for a database server, and so may hold a password.
func IsURL(location string) bool {
	return strings.Contains(location, "://") || strings.Contains(location, "password=")
}

// CheckURL says what is wrong with a PostgreSQL location, without connecting.
func CheckURL(location string) error {
	_, err := postgresConfig(location)
	return err
}

// postgresConfig never quotes the URL in an error: where a malformed one has its password is unknown.
func postgresConfig(location string) (*pgx.ConnConfig, error) {
	var hosts string
	if parts := severalHosts.FindStringSubmatch(location); parts != nil {
		location, hosts = parts[1]+"host"+parts[3], parts[2]
	}
	u, err := url.Parse(location)
	if err != nil || u.Scheme != "postgres" && u.Scheme != "postgresql" || strings.Contains(u.Opaque+u.Path+u.RawQuery+u.Fragment, "@") {
		return nil, errors.New("the audit's URL must look like postgres://USER@HOST/DATABASE, with any of @/?#% in a password percent-encoded")
	}
	query := u.Query()
	passwordFile := query.Get("password_file")
	query.Del("password_file")
	for _, parameter := range harmlessParameters {
		query.Del(parameter)
	}
	if query.Get("gssencmode") != "require" {
		query.Del("gssencmode")
	}
	u.Host, u.RawQuery = cmp.Or(hosts, u.Host), strings.ReplaceAll(query.Encode(), "+", "%20")
	config, err := pgx.ParseConfig(u.String())
	if err != nil {
		return nil, errors.New("the audit's URL has a port or a parameter that is not valid, or names a certificate that cannot be read")
	}
	if passwordFile != "" {
		if config.Password, err = settings.ReadSecret(passwordFile); err != nil {
			return nil, fmt.Errorf("the audit's password_file: %w", err)
		}
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "hivegate")
	// The best index depends on a filter's values, so no plan is kept.
	config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	return config, nil
}
