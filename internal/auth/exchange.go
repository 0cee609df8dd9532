// Package auth establishes who a peer is with Kerberos, shortens principals with Hadoop's name rules, and says who
// may act as whom.
package auth

// The qualities of protection, by their SASL names.
const (
	QOPAuth      = "auth"
	QOPIntegrity = "auth-int"
	QOPPrivacy   = "auth-conf"
)

// Exchange is one side of one SASL negotiation.
type Exchange interface {
	// Step takes the peer's token and gives the reply. An initiator's first Step takes nil, and its last reply, which
	// comes with done, must still be sent.
	Step(token []byte) (reply []byte, done bool, err error)
	// Layer protects the traffic that follows a finished exchange. It is nil for the quality "auth".
	Layer() Layer
	// User is the short name of the authenticated client, on the accepting side.
	User() string
	// Offer lists the qualities of protection that the server offered, on the initiating side.
	Offer() []string
}

// Layer signs or encrypts messages, one for each Thrift frame. One goroutine may wrap while another unwraps.
type Layer interface {
	Wrap(message []byte) ([]byte, error)
	// Unwrap may return a part of the token.
	Unwrap(token []byte) ([]byte, error)
}
