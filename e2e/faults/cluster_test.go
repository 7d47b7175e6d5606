package faults

import (
	"fmt"
	"testing"
	"time"

	"github.com/Shopify/toxiproxy/v2"

	"github.com/newslett/newslett/e2e/harness"
	"github.com/newslett/newslett/pkg/client"
	"github.com/newslett/newslett/pkg/storetest"
)

// cluster is Newslett as it runs on several machines.
type cluster struct {
	tempo
	t     *testing.T
	store *replicaSet
	// replicas has each service's, first the one that has been at work for longest, and so holds the leases.
	replicas map[string][]*node
	// front is the way to nginx.
	front *toxiproxy.Proxy
	mail  *harness.MailServer
}

// tempo says how often things happen.
type tempo struct {
	writeEvery time.Duration // by each writer
	pollEvery  time.Duration // in whole seconds
	// MongoDB drops from its oplog only what is in a checkpoint.
	checkpointEvery time.Duration
}

func newCluster(t *testing.T, pace tempo) *cluster {
	binary := *givenBinary
	if binary == "" {
		binary = must(harness.Build(t.TempDir()))
	}
	c := &cluster{t: t, store: newReplicaSet(t, pace.checkpointEvery), replicas: map[string][]*node{}, mail: must(harness.NewMailServer()), tempo: pace}
	t.Cleanup(func() { c.mail.Close() })
	proxyAddress, upstreams := freeAddress(), map[string][]string{}
	for i := range 2 {
		for _, service := range harness.Services {
			n := &node{t: t, name: fmt.Sprint(service, "-", i), address: freeAddress(), command: []string{binary, "serve", service}}
			n.settings = []string{
				"NEWSLETT_LISTEN=" + n.address, "NEWSLETT_MONGO_URI=" + c.store.uri, "NEWSLETT_BEHIND_NGINX=true", "NEWSLETT_API_URL=http://" + proxyAddress,
				fmt.Sprintf("NEWSLETT_POLL_CRON=*/%.0f * * * * ?", pace.pollEvery.Seconds()), "NEWSLETT_SEGMENT_ARTICLES=128",
				"NEWSLETT_SMTP_URL=smtp://" + c.mail.Addr().String(), "NEWSLETT_ALERT_PACE=100ms", "GORACE=halt_on_error=1",
			}
			c.replicas[service], upstreams[service] = append(c.replicas[service], n.run()), append(upstreams[service], n.address)
		}
		c.awaitReady()
	}
	proxy := must(harness.StartProxy(t.TempDir(), proxyAddress, upstreams))
	t.Cleanup(func() { storetest.Must(t, proxy.Stop()) })
	storetest.Must(t, proxy.AwaitReady(proxyAddress))
	c.front = newWire(t, proxyAddress)
	return c
}

func (c *cluster) awaitReady() {
	for _, replicas := range c.replicas {
		for _, n := range replicas {
			storetest.Must(c.t, n.process.AwaitReady(n.address))
		}
	}
}

// elder returns the replica of a service that holds its leases, which the caller is about to make it lose.
func (c *cluster) elder(service string) *node {
	pair := c.replicas[service]
	pair[0], pair[1] = pair[1], pair[0]
	return pair[1]
}

func clientOf(address, token string) *client.Client {
	return &client.Client{Server: "http://" + address, Token: token}
}
