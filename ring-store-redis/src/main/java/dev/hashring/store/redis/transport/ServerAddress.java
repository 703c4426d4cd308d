package dev.hashring.store.redis.transport;

import java.net.InetAddress;
import java.net.UnknownHostException;

/** A server's host name or IP address, and its port. */
public record ServerAddress(String host, int port) {
  /**
   * Returns this address with the host's IP address, or unchanged if the host is unknown. A primary
   * and a Sentinel may list the same replica under a host name and under its IP address.
   */
  ServerAddress resolve() {
    try {
      return new ServerAddress(InetAddress.getByName(host).getHostAddress(), port);
    } catch (UnknownHostException e) {
      return this;
    }
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}
