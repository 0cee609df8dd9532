package auth

import (
	"errors"
	"sync"
	"time"

	"github.com/oiweiwei/gokrb5.fork/v9/messages"
	"github.com/oiweiwei/gokrb5.fork/v9/types"
)

const (
	// refreshAfter leaves a ticket most of its life with which to outlast a KDC that is down.
	refreshAfter = 10 * time.Minute
	// retryAfter keeps a crowd of connections from hammering a KDC that is down or refusing.
	retryAfter = 2 * time.Second
)

var errClosed = errors.New("the Kerberos login is closed")

type ticket struct {
	sealed  messages.Ticket
	key     types.EncryptionKey
	expires time.Time
}

// ticketCache keeps a ticket for each service. It replaces one early and in the background, so callers wait for
// the KDC only when they have no valid ticket.
type ticketCache struct {
	request  func(service principal) (ticket, error)
	requests sync.WaitGroup

	mu     sync.Mutex
	slots  map[principal]*ticketSlot
	closed bool
}

type ticketSlot struct {
	ticket      ticket
	err         error // of the last request
	lastRequest time.Time
	nextRequest time.Time
	pending     chan struct{} // closed when the request under way ends
}

func newTicketCache(request func(principal) (ticket, error)) *ticketCache {
	return &ticketCache{request: request, slots: map[principal]*ticketSlot{}}
}

func (c *ticketCache) get(service principal) (ticket, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return ticket{}, errClosed
	}
	slot := c.slots[service]
	if slot == nil {
		slot = &ticketSlot{}
		c.slots[service] = slot
	}
	c.requestIfDue(service, slot)
	if time.Now().Before(slot.ticket.expires) {
		return slot.ticket, nil
	}
	if pending := slot.pending; pending != nil {
		c.mu.Unlock()
		<-pending
		c.mu.Lock()
	}
	return slot.ticket, slot.err
}

// doubt replaces a ticket soon. It stays in use until then, since the fault may lie elsewhere.
func (c *ticketCache) doubt(service principal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if slot := c.slots[service]; slot != nil && !c.closed {
		slot.nextRequest = slot.lastRequest.Add(retryAfter)
		c.requestIfDue(service, slot)
	}
}

// requestIfDue needs c.mu.
func (c *ticketCache) requestIfDue(service principal, slot *ticketSlot) {
	if now := time.Now(); slot.pending == nil && !now.Before(slot.nextRequest) {
		slot.lastRequest, slot.pending = now, make(chan struct{})
		c.requests.Go(func() { c.refresh(service, slot) })
	}
}

func (c *ticketCache) refresh(service principal, slot *ticketSlot) {
	fresh, err := c.request(service)
	c.mu.Lock()
	defer c.mu.Unlock()
	wait := retryAfter
	if err == nil {
		slot.ticket = fresh
		wait = min(refreshAfter, time.Until(fresh.expires)/2)
	}
	slot.err, slot.nextRequest = err, time.Now().Add(wait)
	close(slot.pending)
	slot.pending = nil
}

func (c *ticketCache) close() {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.requests.Wait()
}
