package dev.hashring.core.store;

import dev.hashring.testing.RedisServers;
import org.junit.jupiter.api.extension.RegisterExtension;

class RedisStoreTest extends StoreContract {
  @RegisterExtension final RedisServers servers = new RedisServers();

  @Override
  String createStorageAddress() {
    return servers.start().address();
  }
}
