package dev.hashring.spring.cache;

import dev.hashring.core.cache.RingCache;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Map;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.util.ClassUtils;

/**
 * Creates the health indicator for Spring Boot 3, whose interface is in another package than Boot
 * 4's. It uses reflection, because one module cannot be compiled against both versions.
 */
final class Boot3HealthIndicatorFactory implements FactoryBean<Object> {
  static final String INDICATOR_CLASS = "org.springframework.boot.actuate.health.HealthIndicator";

  private final Class<?> indicatorType =
      ClassUtils.resolveClassName(INDICATOR_CLASS, getClass().getClassLoader());
  private final RingCache cache;

  Boot3HealthIndicatorFactory(RingCache cache) {
    this.cache = cache;
  }

  @Override
  public Class<?> getObjectType() {
    return indicatorType;
  }

  @Override
  public Object getObject() {
    return Proxy.newProxyInstance(
        indicatorType.getClassLoader(),
        new Class<?>[] {indicatorType},
        (proxy, method, arguments) ->
            switch (method.getName()) {
              case "health" -> createHealth(method.getReturnType());
              case "equals" -> proxy == arguments[0];
              case "hashCode", "toString" -> method.invoke(this);
              default -> InvocationHandler.invokeDefault(proxy, method, arguments);
            });
  }

  private Object createHealth(Class<?> healthType) throws ReflectiveOperationException {
    RingCacheHealth health = RingCacheHealth.of(cache);
    Object builder = healthType.getMethod("status", String.class).invoke(null, health.status());
    builder.getClass().getMethod("withDetails", Map.class).invoke(builder, health.details());
    return builder.getClass().getMethod("build").invoke(builder);
  }
}
