package razorpay

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"tiffin/ordersvc/payments"
)

func FuzzAWebhookIsAPaymentOnlyIfItIsSignedAndSaysCaptured(f *testing.F) {
	f.Add([]byte(`{"event":"payment.captured","payload":{"payment":{"entity":{"id":"pay_1","order_id":"order_1","amount":100,"captured":true}}}}`))
	f.Add([]byte(`{"event":"order.paid","payload":{"payment":{"entity":{"amount":"100","captured":true}}}}`))
	f.Add([]byte(`{"event":"refund.failed","payload":{"refund":{"entity":{"id":"rfnd_1","status":"failed","notes":[]}}}}`))
	c := New(Config{WebhookSecrets: []string{"", "secret"}})
	f.Fuzz(func(t *testing.T, body []byte) {
		signedWith := func(secret string) http.Header {
			mac := hmac.New(sha256.New, []byte(secret))
			mac.Write(body)
			return http.Header{"X-Razorpay-Signature": {fmt.Sprintf("%x", mac.Sum(nil))}}
		}
		if _, err := c.Verify(signedWith(""), body); !errors.Is(err, payments.ErrForged) {
			t.Fatalf("with no secret: %v", err)
		}
		e, _ := c.Verify(signedWith("secret"), body)
		var says struct {
			Payload struct {
				Payment struct {
					Entity struct {
						Amount   int64
						Captured bool
					}
				}
			}
		}
		err := json.Unmarshal(body, &says)
		if p := says.Payload.Payment.Entity; e.Payment != nil && (err != nil || !p.Captured || p.Amount != e.Payment.Amount || e.Refund != nil) {
			t.Errorf("it is read as %+v", e.Payment)
		}
	})
}
