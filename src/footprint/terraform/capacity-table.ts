/** Where a type keeps the number of its members. Paths have no indexes; of several, the first with a value counts. */
export interface GroupRow {
  unit: string;
  desired?: string;
  min?: string;
  max?: string;
  /** A list of zones, in each of which the group has that many members. */
  perZone?: string;
  /** It resizes a group that exists without it, so creating or deleting it starts or ends no member. */
  isAutoscaler?: true;
  /** Its members come and go with each request, so its maximum says nothing of its size. */
  isOnDemand?: true;
}

export const GROUPS: Record<string, GroupRow> = {
  aws_autoscaling_group: { unit: 'instance', desired: 'desired_capacity', min: 'min_size', max: 'max_size' },
  aws_autoscaling_schedule: {
    unit: 'instance',
    desired: 'desired_capacity',
    min: 'min_size',
    max: 'max_size',
    isAutoscaler: true,
  },
  aws_eks_node_group: {
    unit: 'node',
    desired: 'scaling_config.desired_size',
    min: 'scaling_config.min_size',
    max: 'scaling_config.max_size',
  },
  aws_ecs_service: { unit: 'task', desired: 'desired_count' },
  aws_appautoscaling_target: {
    unit: 'replica',
    min: 'min_capacity',
    max: 'max_capacity',
    isAutoscaler: true,
  },
  aws_appautoscaling_scheduled_action: {
    unit: 'replica',
    min: 'scalable_target_action.min_capacity',
    max: 'scalable_target_action.max_capacity',
    isAutoscaler: true,
  },
  aws_lambda_function: { unit: 'instance', max: 'reserved_concurrent_executions', isOnDemand: true },
  aws_ec2_fleet: { unit: 'instance', desired: 'target_capacity_specification.total_target_capacity' },
  aws_spot_fleet_request: { unit: 'instance', desired: 'target_capacity' },
  aws_emr_instance_group: { unit: 'instance', desired: 'instance_count' },
  aws_emr_instance_fleet: { unit: 'instance', desired: 'target_on_demand_capacity target_spot_capacity' },
  aws_sagemaker_endpoint_configuration: {
    unit: 'instance',
    desired: 'production_variants.initial_instance_count',
  },
  aws_apprunner_auto_scaling_configuration_version: { unit: 'instance', min: 'min_size', max: 'max_size' },
  aws_batch_compute_environment: {
    unit: 'vCPU',
    min: 'compute_resources.min_vcpus',
    max: 'compute_resources.max_vcpus',
  },
  aws_elasticache_replication_group: { unit: 'node', desired: 'num_cache_clusters' },
  aws_elasticache_cluster: { unit: 'node', desired: 'num_cache_nodes' },
  aws_redshift_cluster: { unit: 'node', desired: 'number_of_nodes' },
  aws_msk_cluster: { unit: 'broker', desired: 'number_of_broker_nodes' },
  'aws_opensearch_domain aws_elasticsearch_domain': {
    unit: 'node',
    desired: 'cluster_config.instance_count',
  },
  'google_compute_instance_group_manager google_compute_region_instance_group_manager': {
    unit: 'instance',
    desired: 'target_size',
  },
  'google_compute_autoscaler google_compute_region_autoscaler': {
    unit: 'instance',
    min: 'autoscaling_policy.min_replicas',
    max: 'autoscaling_policy.max_replicas',
    isAutoscaler: true,
  },
  google_spanner_instance: { unit: 'node', desired: 'num_nodes' },
  google_compute_node_group: { unit: 'node', desired: 'initial_size' },
  google_container_node_pool: {
    unit: 'node',
    desired: 'node_count initial_node_count',
    min: 'autoscaling.min_node_count autoscaling.total_min_node_count',
    max: 'autoscaling.max_node_count autoscaling.total_max_node_count',
    perZone: 'node_locations',
  },
  google_cloud_run_v2_service: {
    unit: 'instance',
    min: 'template.scaling.min_instance_count scaling.min_instance_count',
    max: 'template.scaling.max_instance_count',
    isOnDemand: true,
  },
  'azurerm_*_virtual_machine_scale_set': { unit: 'instance', desired: 'instances' },
  azurerm_kubernetes_cluster: {
    unit: 'node',
    desired: 'default_node_pool.node_count',
    min: 'default_node_pool.min_count',
    max: 'default_node_pool.max_count',
  },
  azurerm_kubernetes_cluster_node_pool: {
    unit: 'node',
    desired: 'node_count',
    min: 'min_count',
    max: 'max_count',
  },
  azurerm_service_plan: { unit: 'worker', desired: 'worker_count' },
  azurerm_container_app: { unit: 'replica', min: 'template.min_replicas', max: 'template.max_replicas' },
  azurerm_batch_pool: { unit: 'node', desired: 'fixed_scale.target_dedicated_nodes' },
  azurerm_monitor_autoscale_setting: {
    unit: 'instance',
    min: 'profile.capacity.minimum',
    max: 'profile.capacity.maximum',
    isAutoscaler: true,
  },
};

/** Each resource of these types is one machine. */
export const MACHINES = `aws_instance aws_spot_instance_request aws_lightsail_instance aws_db_instance
  aws_rds_cluster_instance aws_docdb_cluster_instance aws_neptune_cluster_instance aws_sagemaker_notebook_instance
  google_compute_instance google_compute_instance_from_template google_sql_database_instance google_alloydb_instance
  azurerm_virtual_machine azurerm_linux_virtual_machine azurerm_windows_virtual_machine azurerm_*_flexible_server`;
