package dev.hashring.bench;

import com.spotify.folsom.RawMemcacheClient;
import com.spotify.folsom.guava.HostAndPort;
import com.spotify.folsom.ketama.AddressAndClient;
import com.spotify.folsom.ketama.Continuum;
import dev.hashring.api.Member;
import dev.hashring.core.ConsistentHash;
import dev.hashring.core.RingBuilder;
import io.grpc.EquivalentAddressGroup;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import net.spy.memcached.DefaultHashAlgorithm;
import net.spy.memcached.KetamaNodeLocator;
import net.spy.memcached.MemcachedNode;
import org.ishugaliy.allgood.consistent.hash.HashRing;
import org.ishugaliy.allgood.consistent.hash.node.SimpleNode;

/**
 * One list of server names, in the form that each benchmarked library takes. Opens no connection.
 * Other libraries' rings get 160 points per node.
 */
final class SyntheticCluster {
  static final String ADDED_NODE = "127.9.9.9:11211";

  private static final int POINTS_PER_NODE = 160;
  private static final int PORT = 11211;

  final List<String> names;
  private final List<String> hosts;

  SyntheticCluster(int nodeCount) {
    hosts =
        IntStream.range(0, nodeCount)
            .mapToObj(i -> "127.0." + (i / 250) + "." + (i % 250 + 1))
            .toList();
    names = hosts.stream().map(host -> host + ":" + PORT).toList();
  }

  ConsistentHash<String> buildRing() {
    return createRingBuilder().build();
  }

  RingBuilder<String> createRingBuilder() {
    return createRingBuilder((i, member) -> member);
  }

  RingBuilder<String> createRingBuilder(BiFunction<Integer, Member, Member> customizer) {
    RingBuilder<String> builder = ConsistentHash.builder();
    for (int i = 0; i < names.size(); i++) {
      builder.add(customizer.apply(i, Member.named(names.get(i))), names.get(i));
    }
    return builder;
  }

  /**
   * Returns a builder with the servers in three zones, with weights from 1 to 4 if {@code
   * weighted}.
   */
  RingBuilder<String> createZonedRingBuilder(boolean weighted) {
    return createRingBuilder(
            (i, member) ->
                member.withZone("zone-" + i % 3).withWeight(weighted ? 1 + (i % 7) / 2.0 : 1))
        .option("slots", names.size() > 5000 ? 1 << 19 : 1 << 18);
  }

  org.apache.pekko.routing.ConsistentHash<String> createPekkoRing() {
    return org.apache.pekko.routing.ConsistentHash.create(names, POINTS_PER_NODE);
  }

  HashRing<SimpleNode> createAllgoodRing() {
    return HashRing.<SimpleNode>newBuilder()
        .partitionRate(POINTS_PER_NODE)
        .nodes(names.stream().map(SimpleNode::of).toList())
        .build();
  }

  Continuum createFolsomRing() {
    return new Continuum(
        hosts.stream()
            .map(
                host ->
                    new AddressAndClient(
                        HostAndPort.fromParts(host, PORT),
                        createStub(RawMemcacheClient.class, host)))
            .toList());
  }

  List<MemcachedNode> createSpymemcachedNodes() {
    return hosts.stream().map(host -> createStub(MemcachedNode.class, host)).toList();
  }

  Supplier<KetamaNodeLocator> createSpymemcachedFactory() {
    List<MemcachedNode> nodes = createSpymemcachedNodes();
    return () -> new KetamaNodeLocator(nodes, DefaultHashAlgorithm.KETAMA_HASH);
  }

  List<EquivalentAddressGroup> createGrpcAddresses() {
    return hosts.stream()
        .map(SyntheticCluster::toSocketAddress)
        .map(EquivalentAddressGroup::new)
        .toList();
  }

  private static InetSocketAddress toSocketAddress(String host) {
    return new InetSocketAddress(host, PORT);
  }

  private static <T> T createStub(Class<T> type, String host) {
    InetSocketAddress address = toSocketAddress(host);
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) ->
                switch (method.getName()) {
                  case "hashCode" -> host.hashCode();
                  case "equals" -> proxy == arguments[0];
                  case "toString" -> host;
                  case "isConnected" -> true;
                  default -> address;
                }));
  }
}
