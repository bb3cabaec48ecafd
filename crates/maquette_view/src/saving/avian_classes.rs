//! The class of each of avian's components and resources. A test fails on one that is missing.

use maquette::internal::{
    Class::{Derived, Progress, Saved},
    Classified,
};

#[rustfmt::skip]
pub(super) const ALL: &[Classified] = &[
    // Bodies.
    (Saved, "avian3d", "AngularDamping AngularInertia AngularVelocity CenterOfMass ConstantAngularAcceleration
        ConstantForce ConstantLinearAcceleration ConstantLocalAngularAcceleration ConstantLocalForce
        ConstantLocalLinearAcceleration ConstantLocalTorque ConstantTorque CustomPositionIntegration
        CustomVelocityIntegration Dominance GravityScale LinearDamping LinearVelocity LockedAxes Mass MaxAngularSpeed
        MaxLinearSpeed NoAutoAngularInertia NoAutoCenterOfMass NoAutoMass RigidBody RigidBodyDisabled SleepThreshold
        SleepingDisabled SpeculativeCcd SweptCcd"),
    // A body's place is saved as its `Transform`. It wakes after a load, since an update may have moved what it lay on.
    (Derived, "avian3d", "AccumulatedLocalAcceleration BodyIslandNode BodySizeMetrics ComputedAngularInertia ComputedCenterOfMass ComputedMass Position
        PreSolveDeltaPosition PreSolveDeltaRotation PreviousAngularVelocity PreviousLinearVelocity RecomputeMassProperties
        Rotation SleepTimer Sleeping SolverBodyIndex VelocityIntegrationData XpbdVelocityProjection"),
    // Colliders and queries.
    (Saved, "avian3d", "ActiveCollisionHooks ColliderConstructor ColliderConstructorHierarchy ColliderDensity
        ColliderDisabled CollisionEventsEnabled CollisionLayers CollisionMargin DebugRender Friction PhysicsPickable
        PhysicsPickingFilter RayCaster Restitution Sensor ShapeCaster"),
    (Derived, "avian3d", "AncestorMarker ColliderAabb ColliderAabbMargin ColliderMarker ColliderMassProperties ColliderOf
        ColliderTransform ColliderTreeProxyKey EnlargedAabb RigidBodyColliders"),
    // Joints.
    (Saved, "avian3d", "DistanceJoint FixedJoint JointCollisionDisabled JointDamping JointDisabled PrismaticJoint
        RevoluteJoint SphericalJoint"),
    (Derived, "avian3d", "DistanceJointSolverData FixedJointSolverData JointComponentId PrismaticJointSolverData
        RevoluteJointSolverData SphericalJointSolverData"),
    // avian keeps these up to date, but only where the game has put them.
    (Progress, "avian3d", "CollidingEntities JointForces RayHits ShapeHits"),
    // Resources.
    (Saved, "avian3d", "DefaultFriction DefaultRestitution Gravity"),
    (Derived, "avian3d", "ColliderTreeDiagnostics ColliderTreeOptimization CollisionDiagnostics ConstraintGraph
        ContactSoftnessCoefficients LastPhysicsTick NarrowPhaseConfig PhysicsDiagnosticsUiSettings PhysicsEntityDiagnostics
        PhysicsLengthUnit PhysicsPickingDiagnostics PhysicsPickingSettings PhysicsStepStart PhysicsTotalDiagnostics
        PhysicsTransformConfig
        SolverConfig SolverDiagnostics SpatialQueryDiagnostics SubstepCount TimeToSleep"),
    (Saved, "bevy_transform_interpolation", "NoRotationEasing NoScaleEasing NoTransformEasing NoTranslationEasing
        RotationExtrapolation RotationHermiteEasing RotationInterpolation ScaleInterpolation TransformExtrapolation
        TransformHermiteEasing TransformInterpolation TranslationExtrapolation TranslationHermiteEasing
        TranslationInterpolation"),
    (Derived, "bevy_transform_interpolation", "NonlinearRotationEasing NonlinearTranslationEasing RotationEasingState
        ScaleEasingState TranslationEasingState"),
];
