package ordersvc

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"tiffin/internal/api"
	"tiffin/internal/auth"
	"tiffin/internal/database"
	"tiffin/internal/wire"
)

// An Event asks for one move of an order.
type Event struct {
	ID      string     `json:"id" minLength:"1" maxLength:"128" doc:"Chosen by the caller. Sent again for this order, it gets its first answer."`
	Type    string     `json:"type" enum:"accept,reject,withdraw,ready,pickup,deliver,assign,unassign,cancel"`
	Rider   api.ID     `json:"rider,omitempty" doc:"For assign."`
	Version *int64     `json:"version,omitempty" doc:"Refuse the event as stale unless the order is at this version."`
	At      api.Millis `json:"at,omitempty" doc:"When it happened, if not now: up to 7 days back."`

	PrepMinutes int        `json:"prep_minutes,omitempty" minimum:"0" maximum:"240" doc:"For accept: how long the food will take. Without it, the time that this kitchen usually takes."`
	Cause       wire.Cause `json:"cause,omitempty" enum:"customer,restaurant,rider,platform" doc:"For cancel by an agent or the service (default: platform). It decides who pays."`
	MaxCharge   *int64     `json:"max_charge,omitempty" minimum:"0" doc:"For cancel: refuse it with the code charge_rose if it would cost the customer more than this."`

	readyAt  int64
	fromDoor *int64 // metres, for a deliver
}

// errNoOrder is also the answer about somebody else's order, so that ids can't be probed.
var errNoOrder = api.Fail(http.StatusNotFound, "you have no order with this id")

// Apply makes a move and returns the order. A refusal is a 409 problem that holds the order as it is.
func (s *Service) Apply(ctx context.Context, who auth.Identity, id string, e Event) (wire.Order, error) {
	if strings.ContainsRune(e.ID, 0) { // which PostgreSQL can't store
		return wire.Order{}, api.Fail(http.StatusUnprocessableEntity, "an event's id may not hold a NUL character")
	}
	var a answer
	err := s.write(ctx, orderSubject(id), func(tx database.Tx) error {
		// An event id belongs to its sender: nobody can use up another's, or read another's answer.
		err := tx.QueryRowContext(ctx, `SELECT answer, refusal, cause FROM events WHERE order_id = $1 AND role = $2 AND actor = $3 AND id = $4`,
			id, who.Role, who.ID, e.ID).Scan(database.JSON{Of: &a.order}, &a.refusal, &a.cause)
		if errors.Is(err, sql.ErrNoRows) {
			a, err = s.applyNew(ctx, tx, who, id, e)
		}
		return err
	})
	if err == nil && a.refusal != "" {
		problem := api.Conflict(a.refusal, a.cause)
		problem.Order = &a.order
		err = problem
	}
	return a.order, err
}

func (s *Service) applyNew(ctx context.Context, tx database.Tx, who auth.Identity, id string, e Event) (a answer, err error) {
	o, err := Read(ctx, tx, id)
	m, now := moves[e.Type], s.Now().UnixMilli()
	switch {
	case err != nil:
		return a, err
	case o.Version == 0 || !who.Sees(o):
		return a, errNoOrder
	case !m.ownedBy(who.Role):
		return a, api.Fail(http.StatusForbidden, fmt.Sprintf("%s is for the roles %v, not %s", e.Type, m.by, who.Role))
	case m.rider == setsRider && e.Rider == "":
		return a, api.Fail(http.StatusUnprocessableEntity, e.Type+" needs a rider")
	}
	at, err := statedTime(int64(e.At), now)
	if err != nil {
		return a, err
	}
	if e.Cause, err = causeOf(who.Role, e, o, now); err != nil {
		return a, err
	}
	if a, err = s.judge(ctx, tx, o, e, at); err != nil {
		return a, err
	}
	if a.refusal == "" {
		err = s.saveOrder(ctx, tx, wire.Change{Event: e.Type, At: at, Order: &a.order}, o)
	} else {
		err = roomForRefusal(ctx, tx, who, a)
	}
	if err != nil {
		return a, err
	}
	return a, record(ctx, tx, who, e, at, a)
}

// roomForRefusal bounds what a sender can make the database keep. A move that is allowed is never held up by it.
func roomForRefusal(ctx context.Context, tx database.Tx, who auth.Identity, a answer) error {
	const most = 500
	var kept int
	err := tx.QueryRowContext(ctx, `SELECT count(*) FROM events WHERE order_id = $1 AND role = $2 AND actor = $3`,
		a.order.ID, who.Role, who.ID).Scan(&kept)
	if err == nil && kept >= most {
		return api.Fail(http.StatusUnprocessableEntity, fmt.Sprintf("%s; after %d events from one sender, an order keeps no more refusals", a.cause, most))
	}
	return err
}

func record(ctx context.Context, tx database.Tx, who auth.Identity, e Event, at int64, a answer) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO events (order_id, role, actor, id, type, at, version, answer, refusal, cause, from_door)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)`,
		a.order.ID, who.Role, who.ID, e.ID, e.Type, at, a.order.Version, database.JSON{Of: a.order}, a.refusal, a.cause, e.fromDoor)
	return err
}
