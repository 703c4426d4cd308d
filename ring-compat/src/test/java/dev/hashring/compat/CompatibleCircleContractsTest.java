package dev.hashring.compat;

import dev.hashring.api.CircleProvider;
import dev.hashring.tck.CircleContract;
import org.junit.jupiter.api.Nested;

class CompatibleCircleContractsTest {
  @Nested
  class LibmemcachedCircle extends CircleContract {
    @Override
    protected CircleProvider provider() {
      return new LibmemcachedProvider();
    }
  }

  @Nested
  class SpymemcachedCircle extends CircleContract {
    @Override
    protected CircleProvider provider() {
      return new SpymemcachedProvider();
    }
  }

  @Nested
  class TwemproxyCircle extends CircleContract {
    @Override
    protected CircleProvider provider() {
      return new TwemproxyProvider();
    }
  }

  @Nested
  class NginxCircle extends CircleContract {
    @Override
    protected CircleProvider provider() {
      return new NginxProvider();
    }
  }

  @Nested
  class JedisCircle extends CircleContract {
    @Override
    protected CircleProvider provider() {
      return new JedisProvider();
    }
  }

  @Nested
  class JumpCircle extends CircleContract {
    @Override
    protected CircleProvider provider() {
      return new JumpProvider();
    }

    @Override
    protected boolean isConsistent() {
      return false;
    }
  }

  @Nested
  class RedisClusterContract extends CircleContract {
    @Override
    protected CircleProvider provider() {
      return new RedisClusterProvider();
    }

    @Override
    protected boolean isConsistent() {
      return false;
    }
  }

  @Nested
  class GoRedisContract extends CircleContract {
    @Override
    protected CircleProvider provider() {
      return new GoRedisProvider();
    }
  }

  @Nested
  class MemcachedArrayContract extends CircleContract {
    @Override
    protected CircleProvider provider() {
      return new MemcachedArrayProvider();
    }

    @Override
    protected boolean isConsistent() {
      return false;
    }
  }

  @Nested
  class HaproxyContract extends CircleContract {
    @Override
    protected CircleProvider provider() {
      return new HaproxyProvider();
    }

    @Override
    protected boolean isConsistent() {
      return false;
    }
  }

  @Nested
  class RingHashContract extends CircleContract {
    @Override
    protected CircleProvider provider() {
      return new RingHashProvider();
    }

    @Override
    protected boolean isConsistent() {
      return false;
    }
  }
}
