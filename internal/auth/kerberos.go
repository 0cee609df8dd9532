package auth

import (
	"cmp"
	"errors"
	"fmt"
	"os"
)

// KerberosOptions name the gateway's Kerberos identity.
type KerberosOptions struct {
	Keytab    string // Tickets for any principal in this file are accepted.
	Principal string // Whom the gateway logs in as; _HOST is this machine. Default: the keytab's first.
	Krb5Conf  string // Default: $KRB5_CONFIG, then /etc/krb5.conf.
	NameRules string // Hadoop's auth_to_local. Default: DEFAULT.
}

// Kerberos accepts clients' tickets and presents the gateway's own. It is safe for concurrent use.
type Kerberos struct {
	conf    krb5Conf
	keytab  *keytabFile
	self    principal
	names   *NameRules
	replays *replayCache
	tickets *ticketCache
}

// NewKerberos checks the files and rules. It does not contact the KDC until a ticket is needed.
func NewKerberos(options KerberosOptions) (*Kerberos, error) {
	if options.Keytab == "" {
		return nil, errors.New("a keytab is needed for Kerberos")
	}
	conf, err := loadKrb5Conf(cmp.Or(options.Krb5Conf, os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf"))
	if err != nil {
		return nil, err
	}
	keytab, err := openKeytab(options.Keytab)
	if err != nil {
		return nil, err
	}
	hostname, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("find this machine's name: %w", err)
	}
	self, err := keytab.find(options.Principal, hostname)
	if err != nil {
		return nil, err
	}
	names, err := ParseNameRules(cmp.Or(options.NameRules, "DEFAULT"), cmp.Or(conf.LibDefaults.DefaultRealm, self.realm))
	if err != nil {
		return nil, err
	}
	k := &Kerberos{conf: conf, keytab: keytab, self: self, names: names}
	k.replays = newReplayCache(conf.LibDefaults.Clockskew)
	k.tickets = newTicketCache(k.requestTicket)
	return k, nil
}

// Principal is the full name that the gateway logs in with.
func (k *Kerberos) Principal() string { return k.self.String() }

// LoginFailed has a service's ticket replaced in the background, in case the service has new keys.
func (k *Kerberos) LoginFailed(servicePrincipal, host string) {
	if service, err := k.service(servicePrincipal, host); err == nil {
		k.tickets.doubt(service)
	}
}

// Close waits for requests to the KDC that are under way, and starts no more.
func (k *Kerberos) Close() { k.tickets.close() }

// malformedOnPanic is deferred around the Kerberos library's parsers, which index into their input unchecked.
func malformedOnPanic(what string, err *error) {
	if recover() != nil {
		*err = fmt.Errorf("malformed %s", what)
	}
}
