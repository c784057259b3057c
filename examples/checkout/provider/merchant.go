package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"example.com/orderflow/pkg/web"
	"example.com/orderflow/pkg/web/webhook"
)

const webhookTries = 5

// merchant is who the provider tells of each charge that has succeeded. A nil one is told nothing.
type merchant struct {
	url    string
	signer *standard.Webhook
}

// newMerchant signs with the first of the secrets.
func newMerchant(url, secrets string) (*merchant, error) {
	if url == "" {
		return nil, nil
	}
	secret, _, _ := strings.Cut(secrets, ",")
	signer, err := standard.NewWebhook(secret)
	if err != nil {
		return nil, fmt.Errorf("PROVIDER_WEBHOOK_SECRETS: %w", err)
	}
	return &merchant{url: url, signer: signer}, nil
}

// tell tries a few times in the background. Like the books, a webhook does not outlive the process.
func (m *merchant) tell(charge entry) {
	if m == nil {
		return
	}
	body, _ := json.Marshal(webhook.Event[entry]{Type: "charge.succeeded", Timestamp: time.Now().UTC(), Data: charge})
	go func() {
		for try := 0; try < webhookTries && m.post("msg_"+charge.ID, body) != nil; try++ {
			time.Sleep(time.Second << try)
		}
	}()
}

func (m *merchant) post(id string, body []byte) error {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	now, header := time.Now(), http.Header{}
	signature, err := m.signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	header.Set(standard.HeaderWebhookID, id)
	header.Set(standard.HeaderWebhookTimestamp, fmt.Sprint(now.Unix()))
	header.Set(standard.HeaderWebhookSignature, signature)
	_, err = web.Exchange[struct{}](ctx, web.Client{BaseURL: m.url, Header: header, Direct: true}, http.MethodPost, "/webhooks/provider", body)
	return err
}
