package auth

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const webPrincipal = "HTTP/" + hostPlaceholder

// RoundTripper answers a Negotiate challenge with a ticket for HTTP/<host>. A server that asks for none, such as an
// unsecured YARN, gets none. A nil next means http.DefaultTransport.
func (k *Kerberos) RoundTripper(next http.RoundTripper) http.RoundTripper {
	if next == nil {
		next = http.DefaultTransport
	}
	return negotiator{kerberos: k, next: next}
}

type negotiator struct {
	kerberos *Kerberos
	next     http.RoundTripper
}

func (n negotiator) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := n.next.RoundTrip(request)
	repeatable := request.Body == nil || request.Body == http.NoBody || request.GetBody != nil
	if err != nil || !asksToNegotiate(response) || !repeatable {
		return response, err
	}
	_ = response.Body.Close() // The challenge's page is of no use.

	token, err := n.kerberos.Negotiate(webPrincipal, request.URL.Hostname())
	if err != nil {
		return nil, fmt.Errorf("%s asks for Kerberos: %w", request.URL.Host, err)
	}
	again := request.Clone(request.Context())
	again.Header.Set("Authorization", "Negotiate "+base64.StdEncoding.EncodeToString(token))
	if request.GetBody != nil {
		if again.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	if response, err = n.next.RoundTrip(again); err == nil && refusesLogin(response) {
		n.kerberos.LoginFailed(webPrincipal, request.URL.Hostname())
	}
	return response, err
}

// Hadoop's filter answers a ticket that it cannot read with 403.
func refusesLogin(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
}

func asksToNegotiate(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized &&
		slices.ContainsFunc(response.Header.Values("WWW-Authenticate"), func(challenge string) bool {
			return strings.HasPrefix(strings.ToLower(challenge), "negotiate")
		})
}
