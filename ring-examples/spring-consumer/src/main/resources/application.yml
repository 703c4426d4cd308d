ring:
  loadbalancer:
    orders:
      header: X-User
  nodes:
    - {name: a, address: "${memcached:memcached://127.0.0.1:11211}"}
  cache:
    ttls:
      orders: 1m

# The application calls itself: both instances of the service are this process.
server: {address: 127.0.0.1, port: 8080, shutdown: immediate}
spring.cloud.discovery.client.simple.instances.orders:
  - uri: http://127.0.0.1:${server.port}
  - uri: http://localhost:${server.port}

management.endpoints.web.exposure.include: health,metrics
management.endpoint.health.show-details: always

spring.main.banner-mode: "off"
logging.level.root: error
