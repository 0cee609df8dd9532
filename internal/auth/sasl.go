package auth

import (
	"errors"
	"fmt"
	"math/bits"
)

// termsSize covers a quality mask and a three-byte buffer size. The client's authorization id follows them.
const termsSize = 4

// gssapiExchange is the SASL mechanism GSSAPI (RFC 4752), on either side.
type gssapiExchange struct {
	qops    []string
	next    func(token []byte) (reply []byte, err error) // nil once the exchange has ended, however it did
	context *securityContext
	layer   Layer
	user    string
	offered byte
}

// AcceptSASL starts the server's side, offering the given qualities of protection, or all if there are none.
func (k *Kerberos) AcceptSASL(qops []string) Exchange {
	e := &gssapiExchange{qops: orAllQOPs(qops)}
	e.next = func(token []byte) ([]byte, error) { return e.acceptTicket(k, token) }
	return e
}

// InitiateSASL starts the client's side. _HOST in servicePrincipal stands for host. The first of qops that the
// server offers is chosen, or its strongest if there are none.
func (k *Kerberos) InitiateSASL(servicePrincipal, host string, qops []string) (Exchange, error) {
	if err := CheckQOPs(qops); err != nil {
		return nil, err
	}
	started, err := k.initiate(servicePrincipal, host, gssMutual|gssReplay|gssSequence|gssConfidentiality|gssIntegrity)
	if err != nil {
		return nil, err
	}
	e := &gssapiExchange{qops: orAllQOPs(qops)}
	e.next = func([]byte) ([]byte, error) {
		e.next = func(token []byte) (_ []byte, err error) {
			e.context, err = started.confirm(token)
			e.next = e.chooseQOP
			return nil, err
		}
		return started.token, nil
	}
	return e, nil
}

func (e *gssapiExchange) Step(token []byte) (reply []byte, done bool, err error) {
	step := e.next
	if step == nil {
		return nil, false, errors.New("the SASL exchange has ended")
	}
	e.next = nil
	if reply, err = step(token); err != nil {
		e.next = nil
		return nil, false, err
	}
	return reply, e.next == nil, nil
}

func (e *gssapiExchange) Layer() Layer { return e.layer }

func (e *gssapiExchange) User() string { return e.user }

func (e *gssapiExchange) Offer() []string { return qopNames(e.offered) }

func (e *gssapiExchange) acceptTicket(k *Kerberos, token []byte) ([]byte, error) {
	if err := CheckQOPs(e.qops); err != nil {
		return nil, err
	}
	accepted, err := k.accept(token)
	if err != nil {
		return nil, err
	}
	e.context = accepted.context
	if err := e.context.deriveKeys(); err != nil {
		return nil, err
	}
	offer := func([]byte) ([]byte, error) {
		e.next = func(token []byte) ([]byte, error) { return nil, e.acceptChoice(accepted, token) }
		return e.writeTerms(qopMask(e.qops))
	}
	if accepted.reply == nil {
		return offer(nil)
	}
	e.next = offer
	return accepted.reply, nil
}

func (e *gssapiExchange) acceptChoice(accepted *acceptance, token []byte) error {
	choice, authorizationID, err := e.readTerms(token)
	if err != nil {
		return err
	}
	if offered := qopMask(e.qops); bits.OnesCount8(choice) != 1 || choice&offered == 0 {
		return fmt.Errorf("the client chose the protection %s, but the gateway offers %s", qopNames(choice), qopNames(offered))
	}
	if authorizationID != "" && authorizationID != accepted.client.String() {
		return fmt.Errorf("%s may not use the SASL authorization id %q", accepted.client, authorizationID)
	}
	e.user = accepted.user
	e.protect(choice)
	return nil
}

func (e *gssapiExchange) chooseQOP(token []byte) (_ []byte, err error) {
	if e.offered, _, err = e.readTerms(token); err != nil {
		return nil, err
	}
	for _, qop := range e.qops {
		if choice := qopBits[qop]; choice&e.offered != 0 {
			reply, err := e.writeTerms(choice)
			e.protect(choice)
			return reply, err
		}
	}
	return nil, fmt.Errorf("the server offers the protection %s, but saslQop asks for %s", e.Offer(), e.qops)
}

// writeTerms announces the largest buffer there is. Thrift's peers wrap a whole frame whatever is announced.
func (e *gssapiExchange) writeTerms(mask byte) ([]byte, error) {
	if mask == qopBits[QOPAuth] {
		return e.context.Wrap([]byte{mask, 0, 0, 0})
	}
	return e.context.Wrap([]byte{mask, 0xff, 0xff, 0xff})
}

func (e *gssapiExchange) readTerms(token []byte) (mask byte, authorizationID string, err error) {
	terms, err := e.context.Unwrap(token)
	if err != nil {
		return 0, "", err
	}
	if len(terms) < termsSize {
		return 0, "", errors.New("the peer's choice of protection is too short")
	}
	return terms[0], string(terms[termsSize:]), nil
}

func (e *gssapiExchange) protect(choice byte) {
	if choice != qopBits[QOPAuth] {
		e.context.encrypt = choice == qopBits[QOPPrivacy]
		e.layer = e.context
	}
}
