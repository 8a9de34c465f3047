package checkout

import (
	"context"
	"database/sql"
	"errors"

	"tiffin/internal/database"
	"tiffin/internal/wire"
	"tiffin/ordersvc"
	"tiffin/ordersvc/ledger"
	"tiffin/ordersvc/payments"
)

// Session returns the means to pay for an order, and opens one with the provider if it has none. Only the one that is
// stored is ever shown, so money can come on no other.
func (s *Service) Session(ctx context.Context, o wire.Order) (*payments.Session, error) {
	if session, err := sessionOf(ctx, s.DB, o.ID); err != nil || session != nil {
		return session, err
	}
	return s.open(ctx, o)
}

func (s *Service) open(ctx context.Context, o wire.Order) (*payments.Session, error) {
	opened, err := call(ctx, s, "open", func(ctx context.Context) (payments.Session, error) {
		return s.Provider.Open(ctx, o.ID, o.Bill.Total, o.Bill.Currency)
	})
	if err != nil {
		return nil, err
	}
	var stored sql.Result
	err = s.DB.Write(ctx, func(tx database.Tx) (err error) {
		stored, err = tx.ExecContext(ctx, `UPDATE checkouts SET session_id = $2, session = $3 WHERE order_id = $1 AND session_id IS NULL`,
			o.ID, opened.ID, database.JSON{Of: opened})
		return err
	})
	if err != nil {
		return nil, err
	}
	if n, _ := stored.RowsAffected(); n == 0 { // another call was first
		return sessionOf(ctx, s.DB, o.ID)
	}
	return &opened, nil
}

func sessionOf(ctx context.Context, q database.Querier, order string) (session *payments.Session, err error) {
	err = q.QueryRowContext(ctx, `SELECT session FROM checkouts WHERE order_id = $1`, order).Scan(database.JSON{Of: &session})
	return session, err
}

// AnySession returns a session of some order's, or nil if no order has one.
func (s *Service) AnySession(ctx context.Context) (session *payments.Session, err error) {
	err = s.DB.QueryRowContext(ctx, `SELECT coalesce((SELECT session FROM checkouts WHERE session_id IS NOT NULL LIMIT 1), 'null')`).Scan(database.JSON{Of: &session})
	return session, err
}

func paidWith(ctx context.Context, q database.Querier, order string) (payment string, err error) {
	return database.Column[string](q.QueryRowContext(ctx, `SELECT payment FROM checkouts WHERE order_id = $1`, order))
}

// Hear acts on a verified webhook. What it says may be old news, or not about Tiffin at all.
func (s *Service) Hear(ctx context.Context, e payments.Event) error {
	if e.Refund != nil {
		return s.hearRefund(ctx, *e.Refund)
	}
	session := e.Session
	if e.Payment != nil {
		session = e.Payment.Session
	}
	order, err := database.Column[string](s.DB.QueryRowContext(ctx, `SELECT order_id FROM checkouts WHERE session_id = $1`, session))
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil
	case err != nil:
		return err
	case e.Payment != nil:
		return s.receive(ctx, order, *e.Payment)
	}
	return s.DB.Exec(ctx, `UPDATE checkouts SET check_at = $2 WHERE order_id = $1`, order, s.now()) // a provider waits only seconds for its answer
}

// receive takes in money, once. It pays for its order if that is still waiting and it is exactly the bill. Any other
// money is owed back.
func (s *Service) receive(ctx context.Context, order string, p payments.Payment) error {
	var step string
	err := s.Orders.Transact(ctx, []string{order}, func(tx database.Tx) error {
		o, err := ordersvc.Read(ctx, tx, order)
		if err != nil {
			return err
		}
		exact := p.Amount == o.Bill.Total && p.Currency == o.Bill.Currency
		if exact && o.State == wire.Placed {
			step = "paid"
			return s.pay(ctx, tx, o, p)
		}
		switch known, err := isKnown(ctx, tx, order, p); {
		case err != nil || known:
			return err
		case !exact:
			step = "wrong_amount"
		case o.PaidAt != 0:
			step = "paid_again"
		default:
			step = "paid_late"
		}
		owed, err := s.Ledger.Stray(ctx, tx, o, ledger.Payment{ID: p.ID, Amount: p.Amount, Currency: p.Currency})
		if err != nil || owed == 0 {
			return err
		}
		return s.owe(ctx, tx, refund{payment: p.ID, order: o.ID, amount: owed, currency: p.Currency})
	})
	if err == nil && step != "" {
		steps.WithLabelValues(step).Inc()
	}
	return err
}

func isKnown(ctx context.Context, q database.Querier, order string, p payments.Payment) (bool, error) {
	return database.Column[bool](q.QueryRowContext(ctx, `SELECT payment = $2 OR EXISTS (SELECT 1 FROM refunds WHERE id = $2)
		FROM checkouts WHERE order_id = $1`, order, p.ID))
}

func (s *Service) pay(ctx context.Context, tx database.Tx, o wire.Order, p payments.Payment) error {
	if err := s.Ledger.Captured(ctx, tx, o, p.ID); err != nil {
		return err
	}
	_, err := tx.ExecContext(ctx, `UPDATE checkouts SET payment = $2 WHERE order_id = $1`, o.ID, p.ID)
	if err == nil {
		o, _, err = s.Orders.Move(ctx, tx, o, ordersvc.Event{Type: "pay"})
	}
	if err == nil && s.Paid != nil {
		err = s.Paid(ctx, tx, o)
	}
	return err
}
