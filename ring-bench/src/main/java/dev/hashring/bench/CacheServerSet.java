package dev.hashring.bench;

import static dev.hashring.bench.BenchmarkReports.formatString;
import static java.util.stream.Collectors.joining;

import dev.hashring.core.cache.RingCache;
import dev.hashring.core.config.RingConfig;
import dev.hashring.servers.LocalServer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Temporary servers of one type, with the proxies and caches that were opened on them. */
final class CacheServerSet implements AutoCloseable {
  final List<LocalServer> servers;
  final List<String> addresses;

  private final List<Runnable> closeActions = new ArrayList<>();

  CacheServerSet(CacheServerType serverType, int serverCount) {
    servers = Stream.generate(serverType::startServer).limit(serverCount).toList();
    addresses = servers.stream().map(LocalServer::address).toList();
    servers.forEach(server -> closeActions.add(server::close));
  }

  /**
   * Returns a ring file whose nodes are named {@code n0}, {@code n1} and so on.
   *
   * @param settings the contents of its {@code cache} field
   * @param weights of the first {@code addresses}; the ring omits the others
   */
  static String formatRingFile(String settings, List<String> addresses, List<Integer> weights) {
    return IntStream.range(0, weights.size())
        .mapToObj(
            i ->
                formatString(
                    "{\"name\": \"n%d\", \"address\": \"%s\", \"weight\": %d}",
                    i, addresses.get(i), weights.get(i)))
        .collect(joining(", ", "{\"cache\": {" + settings + "}, \"nodes\": [", "]}"));
  }

  /** Returns a ring file with equal weights and the default settings. */
  static String formatRingFile(List<String> addresses) {
    return formatRingFile("", addresses, Collections.nCopies(addresses.size(), 1));
  }

  RingConfig createConfig() {
    return RingConfig.parse(formatRingFile(addresses));
  }

  /** Opens {@code instanceCount} caches, each with its own connections and protocol state. */
  List<RingCache> openCaches(int instanceCount, RingConfig config) {
    List<RingCache> caches =
        Stream.generate(() -> RingCache.open(config)).limit(instanceCount).toList();
    caches.forEach(cache -> closeActions.add(cache::close));
    return caches;
  }

  CacheClient openClient(CacheClientType clientType) {
    CacheClient client = clientType.openClient(createConfig());
    closeActions.add(client::close);
    return client;
  }

  /** Starts one proxy for each server. */
  List<PartitionProxy> startProxies() {
    List<PartitionProxy> proxies = servers.stream().map(PartitionProxy::new).toList();
    proxies.forEach(proxy -> closeActions.add(proxy::close));
    return proxies;
  }

  @Override
  public void close() {
    Collections.reverse(closeActions);
    closeActions.forEach(Runnable::run);
  }
}
