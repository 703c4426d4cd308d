package dev.hashring.examples;

import java.util.List;

/** Groups keys by owner. A hash tag keeps one user's keys on the same server. */
public final class MultiGet {
  private MultiGet() {}

  public static void main(String[] args) {
    List<String> keys = List.of("cart:{ada}", "cart:{bob}", "profile:{ada}", "profile:{bob}");
    ExampleServers.buildRing()
        .group(keys)
        .forEach(
            (server, serverKeys) ->
                System.out.println(server + " MGET " + String.join(" ", serverKeys)));
  }
}
