package auth

import (
	"fmt"
	"net"
	"time"

	"github.com/oiweiwei/gokrb5.fork/v9/client"
	"github.com/oiweiwei/gokrb5.fork/v9/messages"
)

// kdcConnectTimeout lets the next KDC be tried when one's machine is down. The library would wait five minutes.
const kdcConnectTimeout = 5 * time.Second

// requestTicket logs in with the keytab as it is now, and asks for a ticket to one service. Logging in each time
// leaves no ticket-granting ticket to renew or to outlive its key.
func (k *Kerberos) requestTicket(service principal) (_ ticket, err error) {
	defer malformedOnPanic("reply from the KDC", &err)
	keys := k.keytab.loginKeys(k.self)
	if len(keys) == 0 {
		return ticket{}, fmt.Errorf("keytab %s no longer has a key for %s", k.keytab.path, k.self)
	}
	conf := k.conf.forLogin(keys)
	// Active Directory does not answer the library's probe for FAST.
	kdc := client.NewWithEncryptionKey(k.self.wireName().PrincipalNameString(), k.self.realm, keys[0], conf,
		client.DisablePAFXFAST(true), client.Dialer(&net.Dialer{Timeout: kdcConnectTimeout}))
	kdc.Credentials.WithEncryptionKey(keys[1:]...)
	defer kdc.Destroy()

	request, err := messages.NewASReqForTGT(k.self.realm, conf, k.self.wireName())
	if err != nil {
		return ticket{}, fmt.Errorf("log in as %s: %w", k.self, err)
	}
	login, err := kdc.ASExchange(k.self.realm, request, 0)
	if err != nil {
		return ticket{}, fmt.Errorf("log in as %s: %w", k.self, err)
	}

	path := []principal{service}
	if service.realm != k.self.realm {
		path = []principal{{name: "krbtgt", host: service.realm, realm: k.self.realm}, service}
	}
	granted := login.KDCRepFields
	for _, next := range path {
		_, reply, err := kdc.TGSREQGenerateAndExchange(next.wireName(), next.realm, granted.Ticket, granted.DecryptedEncPart.Key, false)
		if err != nil {
			return ticket{}, fmt.Errorf("get a ticket for %s: %w", next, err)
		}
		granted = reply.KDCRepFields
	}
	return ticket{sealed: granted.Ticket, key: granted.DecryptedEncPart.Key, expires: granted.DecryptedEncPart.EndTime}, nil
}
