import org.jspecify.annotations.NullMarked;

/** Provides circles that place keys exactly as other programs do. */
@NullMarked
module dev.hashring.compat {
  requires com.dynatrace.hash4j;
  requires dev.hashring.api;
  requires org.apache.commons.codec;
  requires static com.google.auto.service;

  provides dev.hashring.api.CircleProvider with
      dev.hashring.compat.GoRedisProvider,
      dev.hashring.compat.HaproxyProvider,
      dev.hashring.compat.JedisProvider,
      dev.hashring.compat.JumpProvider,
      dev.hashring.compat.LibmemcachedProvider,
      dev.hashring.compat.MemcachedArrayProvider,
      dev.hashring.compat.NginxProvider,
      dev.hashring.compat.RedisClusterProvider,
      dev.hashring.compat.RingHashProvider,
      dev.hashring.compat.SpymemcachedProvider,
      dev.hashring.compat.TwemproxyProvider;
}
