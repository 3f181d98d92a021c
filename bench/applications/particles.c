// Particles in a box, under gravity and drag. They bounce off the floor and the walls.

typedef struct {
  float x, y, z;
} Vector;

typedef struct {
  Vector position, velocity;
  float mass, age;
} Particle;

// tune: size(steps=50, count=400000)
void particles(int steps, int count, Particle* all, float dt, float side) {
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < count; i++) {
      Particle* p = &all[i];
      float drag = 1 - 0.01f * dt / p->mass;
      p->velocity.x *= drag;
      p->velocity.y *= drag;
      p->velocity.z = p->velocity.z * drag - 9.81f * dt;
      p->position.x += p->velocity.x * dt;
      p->position.y += p->velocity.y * dt;
      p->position.z += p->velocity.z * dt;
      if (p->position.z < 0) {
        p->position.z = -p->position.z;
        p->velocity.z *= -0.9f;
      }
      if (p->position.x < 0 || p->position.x > side) p->velocity.x = -p->velocity.x;
      if (p->position.y < 0 || p->position.y > side) p->velocity.y = -p->velocity.y;
      p->age += dt;
    }
  }
}
