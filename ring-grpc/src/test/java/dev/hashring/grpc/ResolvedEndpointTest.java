package dev.hashring.grpc;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.grpc.EquivalentAddressGroup;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import org.junit.jupiter.api.Test;

class ResolvedEndpointTest {
  @Test
  void defaultNameIsLowestAddress() throws Exception {
    SocketAddress fromDns =
        new InetSocketAddress(
            InetAddress.getByAddress("api.example", new byte[] {10, 0, 0, 7}), 80);
    SocketAddress ipv6 = new InetSocketAddress(InetAddress.getAllByName("::1")[0], 80);
    assertEquals("10.0.0.7:80", getMemberName(fromDns));
    assertEquals("[0:0:0:0:0:0:0:1]:80", getMemberName(ipv6));
    assertEquals(
        "api.example:80", getMemberName(InetSocketAddress.createUnresolved("api.example", 80)));
    assertEquals("10.0.0.7:80", getMemberName(ipv6, fromDns));
  }

  @Test
  void mergeIgnoresOrderAndDuplicates() {
    ResolvedEndpoint lowWeight = ResolvedEndpoint.of(EchoServer.createAddressGroup("a", 1, 1));
    ResolvedEndpoint highWeight = ResolvedEndpoint.of(EchoServer.createAddressGroup("a", 2, 5));
    assertEquals(lowWeight.merge(highWeight), highWeight.merge(lowWeight).merge(highWeight));
    assertEquals(5, lowWeight.merge(highWeight).member().weight());
    assertEquals(2, lowWeight.merge(highWeight).groups().size());
  }

  private static String getMemberName(SocketAddress... addresses) {
    return ResolvedEndpoint.of(new EquivalentAddressGroup(List.of(addresses))).member().name();
  }
}
