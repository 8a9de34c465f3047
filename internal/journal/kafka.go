package journal

import (
	"context"
	"crypto/tls"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"

	"tiffin/internal/deployment"
	"tiffin/internal/periodic"
	"tiffin/internal/wire"
)

// KafkaConfig says where Kafka is, and how to use it.
type KafkaConfig struct {
	Seeds      []string
	TLS        *tls.Config      // nil is plain TCP
	SASL       sasl.Mechanism   // nil is none
	Prefix     string           // of every topic's name
	Partitions int32            // of a topic that has to be created
	Keep       time.Duration    // how long archived fixes stay, for other systems to read
	Stamp      deployment.Stamp // topics that have another's are refused

	// LastErasure, unless it is nil, gives the time of the last erasure before a time, or 0.
	LastErasure func(ctx context.Context, before int64) (int64, error)
}

func (c KafkaConfig) client(more ...kgo.Opt) (*kgo.Client, error) {
	options := []kgo.Opt{kgo.SeedBrokers(c.Seeds...), kgo.ClientID("tiffin"), kgo.MetadataMinAge(time.Second), kgo.DialTimeout(5 * time.Second)}
	if c.TLS != nil {
		options = append(options, kgo.DialTLSConfig(c.TLS))
	}
	if c.SASL != nil {
		options = append(options, kgo.SASL(c.SASL))
	}
	return kgo.NewClient(append(options, more...)...)
}

// Kafka is a cluster's Journal. It also carries order changes between nodes, and to other systems.
type Kafka struct {
	config     KafkaConfig
	client     *kgo.Client
	follower   *kgo.Client // its long polls would hold up reads that shared its connections
	admin      *kadm.Client
	couriers   couriers
	fixesTopic string
	clusterID  string
	shards     atomic.Pointer[[]Shard]

	pending  atomic.Int64
	closed   atomic.Bool
	lastSaid atomic.Int64 // when a failure was last logged, in Unix seconds
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// OpenKafka connects, and creates the topics that are missing.
func OpenKafka(ctx context.Context, config KafkaConfig) (*Kafka, error) {
	// Writes are idempotent, wait for all in-sync replicas, and are retried for ever.
	client, err := config.client(
		kgo.RequiredAcks(kgo.AllISRAcks()), kgo.UnknownTopicRetries(-1), kgo.RecordPartitioner(kgo.StickyKeyPartitioner(nil)),
		kgo.ProducerLinger(25*time.Millisecond), kgo.MaxBufferedRecords(2*maxPending))
	if err != nil {
		return nil, err
	}
	const clockSkew = time.Minute // changes carry versions, so following some old ones does no harm
	follower, err := config.client(kgo.ConsumeResetOffset(kgo.NewOffset().AfterMilli(time.Now().Add(-clockSkew).UnixMilli())))
	if err != nil {
		return nil, err
	}
	k := &Kafka{config: config, client: client, follower: follower, admin: kadm.NewClient(client), fixesTopic: config.Prefix + fixesTopic}
	if err := k.prepareTopics(ctx); err != nil {
		client.Close()
		follower.Close()
		return nil, err
	}
	ctx, k.stop = context.WithCancel(context.WithoutCancel(ctx))
	k.running.Go(func() { k.watch(ctx) })
	return k, nil
}

// watch keeps the gauge and the list of shards current: an operator may add partitions at any time.
func (k *Kafka) watch(ctx context.Context) {
	periodic.Run(ctx, time.Second, func() {
		pendingFixes.Set(float64(k.pending.Load()))
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = k.listShards(ctx) // while Kafka is away, the last list stands
	})
}

// A delivery is one record on its way. They are reused, as there is one for every fix.
type delivery struct {
	record  kgo.Record
	journal *Kafka
	wait    *countdown
	settle  func(*kgo.Record, error)
	text    []byte
}

// A countdown needs no lock, because franz-go settles one record at a time.
type countdown struct {
	left    int
	durable func()
}

var deliveries sync.Pool

// Append implements Journal.
func (k *Kafka) Append(rider string, entries []wire.Entry, durable func()) error {
	if k.closed.Load() {
		return errClosed
	}
	if k.pending.Load() > maxPending {
		turnedAway.Add(float64(len(entries)))
		return ErrBehind
	}
	alone := k.pending.Add(int64(len(entries))) == int64(len(entries))
	var wait *countdown
	if durable != nil {
		wait = &countdown{len(entries), durable}
	}
	for i := range entries {
		d, ok := deliveries.Get().(*delivery)
		if !ok {
			d = &delivery{text: make([]byte, 0, 208)}
			d.settle = d.settled
		}
		d.journal, d.wait, d.text = k, wait, appendRecord(append(d.text[:0], rider...), rider, &entries[i])
		d.record = kgo.Record{Topic: k.fixesTopic, Key: d.text[:len(rider)], Value: d.text[len(rider):]}
		d.send()
	}
	if alone && durable != nil { // lingering is for load: with nothing else on its way, the sender would wait for nothing
		_ = k.client.Flush(ended)
	}
	return nil
}

// ended makes Flush start the sending, and not wait for it.
var ended = func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}()

func (d *delivery) send() { d.journal.client.TryProduce(context.Background(), &d.record, d.settle) }

func (d *delivery) settled(record *kgo.Record, err error) {
	k := d.journal
	if err != nil {
		// franz-go gives up only on what retrying alone can't cure, such as a lost permission. An operator can.
		if writeFailures.Inc(); !k.closed.Load() {
			if now := time.Now().Unix(); k.lastSaid.Swap(now) < now-10 {
				slog.Error("Kafka refuses fixes, so acknowledgements have stopped", "error", err)
			}
			d.record = kgo.Record{Topic: record.Topic, Key: record.Key, Value: record.Value}
			time.AfterFunc(time.Second, d.send)
		}
		return
	}
	if record.Offset%256 == 0 {
		commitSeconds.Observe(time.Since(record.Timestamp).Seconds())
	}
	k.pending.Add(-1)
	if w := d.wait; w != nil {
		if w.left--; w.left == 0 {
			k.couriers.tell(w.durable)
		}
	}
	d.wait = nil
	deliveries.Put(d)
}

// Ping reports whether Kafka answers.
func (k *Kafka) Ping(ctx context.Context) error { return k.client.Ping(ctx) }

// Close sends what is waiting, if Kafka will take it soon, and disconnects.
func (k *Kafka) Close() error {
	k.closed.Store(true)
	k.stop()
	k.running.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if k.client.Flush(ctx) != nil {
		slog.Warn("some fixes, none of them acknowledged, did not reach Kafka", "fixes", k.pending.Load())
	}
	k.client.Close()
	k.follower.Close()
	return nil
}
