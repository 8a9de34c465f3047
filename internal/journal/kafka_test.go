package journal

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"tiffin/internal/deployment"
	"tiffin/internal/need"
	"tiffin/internal/wire"
)

func TestKafkaDeletesNothingByItselfEvenInATopicThatSomebodyElseMade(t *testing.T) {
	config := sharedKafka(t)
	config.Keep = time.Hour
	client := got(config.client())(t)
	defer client.Close()
	admin, topic := kadm.NewClient(client), config.Prefix+fixesTopic
	got(admin.CreateTopic(t.Context(), 2, 1, map[string]*string{"retention.ms": new("1000"), "cleanup.policy": new("compact"), "unclean.leader.election.enable": new("true")}, topic))(t)
	k := got(OpenKafka(t.Context(), config))(t)
	defer k.Close()
	write(t, k, "r1", entries(0, 3))
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) { // settings spread after they are accepted
		settings := map[string]string{}
		for _, setting := range got(admin.DescribeTopicConfigs(t.Context(), topic))(t)[0].Configs {
			settings[setting.Key] = setting.MaybeValue()
		}
		if settings["retention.ms"] == "-1" && settings["cleanup.policy"] == "delete" &&
			settings["unclean.leader.election.enable"] == "false" && settings["flush.messages"] == "1" {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("the topic has %v", settings)
		}
	}
	must(t, k.Trim(t.Context(), shardOf(k, "r1"), end(t, k, "r1")))
	if all := tail(t, k, "r1", 0); len(all) != 3 || len(k.Shards()) != 2 {
		t.Errorf("a trim within Keep left %v, in %v", all, k.Shards())
	}
}

func TestARecordIsOnTwoBrokersOrOnTheDiskBeforeItIsAcknowledged(t *testing.T) {
	for _, c := range []struct {
		copies           int
		key, value, want string
	}{
		{3, "min.insync.replicas", "1", "2"},
		{2, "min.insync.replicas", "1", "2"},
		{5, "min.insync.replicas", "3", "3"},
		{1, "min.insync.replicas", "1", "1"},
		{1, "flush.messages", "1000", "1"},
		{3, "flush.messages", "1000", "1000"},
	} {
		if safe := safeValue(c.key, c.value, c.copies); safe != c.want {
			t.Errorf("%+v gave %s", c, safe)
		}
	}
}

func TestWhatCameBeforeAnErasureGoesAnHourLaterOnceItIsArchived(t *testing.T) {
	config, erasedAgo := sharedKafka(t), 30*time.Minute
	config.Keep = 24 * time.Hour
	config.LastErasure = func(_ context.Context, before int64) (int64, error) {
		if at := time.Now().Add(-erasedAgo).UnixMilli(); at < before {
			return at, nil
		}
		return 0, nil
	}
	k := got(OpenKafka(t.Context(), config))(t)
	defer k.Close()
	for i, age := range []time.Duration{4 * time.Hour, 3 * time.Hour, time.Hour} {
		must(t, k.client.ProduceSync(t.Context(), &kgo.Record{
			Topic: k.fixesTopic, Key: []byte("r1"), Value: appendRecord(nil, "r1", &entries(i, 1)[0]), Timestamp: time.Now().Add(-age),
		}).FirstErr())
	}
	wantLeft := func(archived int64, want []wire.Entry) {
		t.Helper()
		must(t, k.Trim(t.Context(), shardOf(k, "r1"), archived))
		if left := tail(t, k, "r1", 0); !slices.Equal(left, want) {
			t.Fatalf("%v after an erasure, with %d archived, it holds %v", erasedAgo, archived, left)
		}
	}
	wantLeft(3, entries(0, 3))
	erasedAgo = 2 * time.Hour
	wantLeft(1, entries(1, 2))
	wantLeft(3, entries(2, 1))
}

func TestAStrangersRecordIsPassedOverButANewerFormatIsNot(t *testing.T) {
	k := got(OpenKafka(t.Context(), sharedKafka(t)))(t)
	defer k.Close()
	produce := func(text string) {
		must(t, k.client.ProduceSync(t.Context(), &kgo.Record{Topic: k.fixesTopic, Key: []byte("r1"), Value: []byte(text)}).FirstErr())
	}
	produce("hello")
	write(t, k, "r1", entries(0, 1))
	if all := tail(t, k, "r1", 0); !slices.Equal(all, entries(0, 1)) {
		t.Errorf("it reads %v", all)
	}
	produce(`{"v":2,"verdict":"teleported"}`)
	if err := k.Tail(t.Context(), shardOf(k, "r1"), 1, "r1", func(wire.Entry) {}); err == nil || !strings.Contains(err.Error(), "run a newer one") {
		t.Errorf("a newer format gave %v", err)
	}

	for _, text := range []string{`{"v":2,"event":"newer"}`, `{"v":1,"event":"known"}`} {
		must(t, k.client.ProduceSync(t.Context(), &kgo.Record{Topic: k.config.Prefix + changesTopic, Value: []byte(text)}).FirstErr())
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	k.Follow(ctx, func(c wire.Change) {
		if stop(); c.Event != "known" {
			t.Errorf("a node acted on %+v", c)
		}
	})
}

func TestOfDeploymentsThatStartAtOnceOneGetsTheTopics(t *testing.T) {
	config, outcomes := sharedKafka(t), make(chan error)
	ids := []string{"a", "b", "a", "b"}
	for _, id := range ids {
		config := config
		config.Stamp = deployment.Stamp{V: 1, ID: id}
		go func() {
			k, err := OpenKafka(t.Context(), config)
			if err == nil {
				err = k.Close()
			}
			outcomes <- err
		}()
	}
	refused := 0
	for range ids {
		if err := <-outcomes; errors.Is(err, deployment.ErrTaken) {
			refused++
		} else if err != nil {
			t.Error(err)
		}
	}
	if refused != 2 {
		t.Errorf("%d nodes of 4 were refused", refused)
	}
}

func TestKafkaOverTLSWithSASLAndThroughAnOutage(t *testing.T) {
	t.Parallel()
	certFile, keyFile := need.Certificate(t)
	cert, both, address := got(os.ReadFile(certFile))(t), filepath.Join(t.TempDir(), "both.pem"), need.Address(t)
	must(t, os.WriteFile(both, append(got(os.ReadFile(keyFile))(t), cert...), 0o600))
	const login = "listener.name.sasl_ssl."
	server := need.Kafka(t, "listeners=SASL_SSL://"+address, "advertised.listeners=SASL_SSL://"+address,
		"ssl.keystore.type=PEM", "ssl.keystore.location="+both, "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512",
		login+`plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_tiffin="right";`,
		login+`scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;`)
	client := got(kgo.NewClient(kgo.SeedBrokers(server.Addr)))(t)
	defer client.Close()
	got(kadm.NewClient(client).AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: "tiffin", Mechanism: kadm.ScramSha512, Iterations: 4096, Password: "right"}}))(t)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(cert)
	open := func(roots *x509.CertPool, login sasl.Mechanism) (*Kafka, error) {
		return OpenKafka(t.Context(), KafkaConfig{Seeds: []string{address}, Partitions: 1, TLS: &tls.Config{RootCAs: roots}, SASL: login})
	}
	right := plain.Auth{User: "tiffin", Pass: "right"}.AsMechanism()
	if _, err := open(roots, plain.Auth{User: "tiffin", Pass: "wrong"}.AsMechanism()); err == nil {
		t.Error("a wrong password was taken")
	}
	if _, err := open(x509.NewCertPool(), right); err == nil {
		t.Error("an unknown server was trusted")
	}
	must(t, got(open(roots, right))(t).Close())
	k := got(open(roots, scram.Auth{User: "tiffin", Pass: "right"}.AsSha512Mechanism()))(t)
	defer k.Close()
	write(t, k, "r1", entries(0, 1))

	server.Kill(t)
	durable := make(chan struct{})
	must(t, k.Append("r1", entries(1, 1), func() { close(durable) }))
	var err error
	for i := 0; err == nil && i < 2*maxPending; i += 1000 {
		err = k.Append("r2", entries(i, 1000), nil)
	}
	select {
	case <-durable:
		t.Fatal("a fix was called durable while Kafka was down")
	default:
		if !errors.Is(err, ErrBehind) {
			t.Fatalf("a journal that can't write took twice its bound, and said %v", err)
		}
	}
	server.Start(t)
	<-durable
	if all := tail(t, k, "r1", 0); !slices.Equal(all, entries(0, 2)) {
		t.Errorf("after the outage it reads %v", all)
	}
}
