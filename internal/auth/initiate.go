package auth

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/oiweiwei/gokrb5.fork/v9/iana/flags"
	"github.com/oiweiwei/gokrb5.fork/v9/messages"
	"github.com/oiweiwei/gokrb5.fork/v9/types"
)

// initiation is a ticket presented to a service, with what is needed to check the answer.
type initiation struct {
	token         []byte
	sessionKey    types.EncryptionKey
	authenticator types.Authenticator
}

func (k *Kerberos) initiate(servicePrincipal, host string, gssFlags uint32) (*initiation, error) {
	service, err := k.service(servicePrincipal, host)
	if err != nil {
		return nil, err
	}
	ticket, err := k.tickets.get(service)
	if err != nil {
		return nil, err
	}
	authenticator, err := types.NewAuthenticator(k.self.realm, k.self.wireName())
	if err != nil {
		return nil, fmt.Errorf("make an authenticator: %w", err)
	}
	checksum := make([]byte, gssChecksumSize)
	binary.LittleEndian.PutUint32(checksum, gssBindingsSize)
	binary.LittleEndian.PutUint32(checksum[gssFlagsOffset:], gssFlags)
	authenticator.Cksum = types.Checksum{CksumType: gssChecksumType, Checksum: checksum}
	authenticator.SubKey = randomKeyLike(ticket.key) // Connections share the ticket, but no key.

	request, err := messages.NewAPReq(ticket.sealed, ticket.key, authenticator)
	if err != nil {
		return nil, fmt.Errorf("present the ticket for %s: %w", service, err)
	}
	if gssFlags&gssMutual != 0 {
		types.SetFlag(&request.APOptions, flags.APOptionMutualRequired)
	}
	token, err := frameToken(requestToken, &request)
	return &initiation{token: token, sessionKey: ticket.key, authenticator: authenticator}, err
}

// confirm checks that the service could read the ticket.
func (i *initiation) confirm(token []byte) (_ *securityContext, err error) {
	defer malformedOnPanic("Kerberos reply", &err)
	var reply messages.APRep
	if err := unframeToken(replyToken, token, &reply); err != nil {
		return nil, err
	}
	err = reply.DecryptEncPart(i.sessionKey)
	answer := reply.DecryptedEncPart
	if err != nil || answer.CTime.Unix() != i.authenticator.CTime.Unix() || answer.Cusec != i.authenticator.Cusec {
		return nil, errors.New("the server did not prove its identity")
	}
	context := &securityContext{
		key:      i.authenticator.SubKey,
		sent:     sequenceNumber(i.authenticator.SeqNumber),
		received: sequenceNumber(answer.SequenceNumber),
	}
	if len(answer.Subkey.KeyValue) > 0 {
		context.key, context.acceptorSubkey = answer.Subkey, true
	}
	return context, context.deriveKeys()
}
